"""restore.R, with real R and renv and a folder of tiny packages in place of CRAN."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from osa_bridge.r.installation import installation
from osa_bridge.resources import R_SCRIPTS

pytestmark = pytest.mark.r


@pytest.fixture
def folder(tmp_path):
    """An R that has only its base packages, and a user's library that has renv."""
    real, home = Path(installation().home), tmp_path / "prefix/lib/R"
    if not (real / "library/renv").is_dir():
        pytest.skip("needs renv in R's own library")
    (home / "library").mkdir(parents=True)
    for entry in real.iterdir():
        if entry.name not in ("library", "site-library"):
            (home / entry.name).symlink_to(entry)
    for description in real.glob("library/*/DESCRIPTION"):
        if b"Priority: base" in description.read_bytes():
            (home / "library" / description.parent.name).symlink_to(description.parent)
    (tmp_path / "user").mkdir()
    (tmp_path / "user/renv").symlink_to(real / "library/renv")
    return tmp_path


def lock(folder, *names):
    pin = {"Version": "1.0", "Source": "Repository", "Repository": "CRAN"}
    packages = {name: {"Package": name} | pin for name in names}
    (folder / "renv.lock").write_text(json.dumps({"R": {"Version": "4.5"}, "Packages": packages}))


def publish(folder, **code_of):
    index = folder / "cran/src/contrib"
    index.mkdir(parents=True)
    for name, code in code_of.items():
        (folder / name / "R").mkdir(parents=True)
        (folder / name / "R/code.R").write_text(code)
        (folder / name / "DESCRIPTION").write_text(f"Package: {name}\nVersion: 1.0\n")
        (folder / name / "NAMESPACE").touch()
        shutil.make_archive(str(index / f"{name}_1.0"), "gztar", folder, name)
    (index / "PACKAGES").write_text("\n".join(f"Package: {n}\nVersion: 1.0\n" for n in code_of))


def restore(folder, *arguments):
    # R's launcher would put the real R_HOME back.
    home, script = folder / "prefix/lib/R", f"--file={R_SCRIPTS / 'restore.R'}"
    settings = {
        "R_HOME": str(home),
        "R_LIBS": "",
        "R_LIBS_USER": str(folder / "user"),
        "RENV_CONFIG_REPOS_OVERRIDE": (folder / "cran").as_uri(),
    }
    return subprocess.run(
        [home / "bin/exec/R", "--no-echo", "--vanilla", script, "--args", *arguments],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )


def installed(library):
    return {path.name for path in library.glob("[!.]*") if not path.is_symlink()}


def test_without_cran_it_names_what_is_missing_and_goes_on(folder):
    lock(folder, "gRain", "renv")
    ran = restore(folder)
    assert ran.returncode == 0
    assert (ran.stdout + ran.stderr).splitlines() == [
        "CRAN is out of reach, so these were not installed: gRain. "
        "Without gRain, TAN and SHNB use bnlearn's exact predictor."
    ]


@pytest.mark.parametrize(
    ("conda", "arguments", "library"),
    [(True, [], "prefix/lib/R/library"), (False, ["named"], "named")],
    ids=["conda", "named library"],
)
def test_renv_in_the_users_library_installs_only_what_is_missing(folder, conda, arguments, library):
    if conda:
        (folder / "prefix/conda-meta").mkdir()
    lock(folder, "tiny", "stats")
    publish(folder, tiny="x <- 1")
    ran = restore(folder, *arguments)
    assert ran.returncode == 0, ran.stderr
    assert installed(folder / library) == {"tiny"}
    assert not (folder / ".Rprofile").exists()


def test_a_failed_build_is_named_and_the_others_are_kept(folder):
    lock(folder, "bnlearn", "gRain", "tiny")
    publish(folder, bnlearn="x <- 1", gRain="stop('no compiler')", tiny="x <- 1")
    ran = restore(folder)
    assert ran.returncode == 1
    assert "these were not installed: gRain. Without gRain" in ran.stderr
    assert installed(folder / "user") == {"bnlearn", "tiny"}
