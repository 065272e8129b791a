"""Which R there is and what it lacks, learnt from one child process."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from osa_bridge.resources import R_SCRIPTS

OLDEST_R = "4.5"  # rpy2 3.6 calls into parts of R's C interface that are no older.
REQUIRED = ("MASS", "glmnet", "randomForest", "nnet", "mice", "bnlearn")
OPTIONAL = ("gRain",)
# An earlier glmnet accepts `control` and ignores it, so it would stop at the wrong tolerance.
OLDEST_PACKAGES = {"glmnet": "5.0"}

DEFAULT_PACKAGES = ("methods", "datasets", "utils", "grDevices", "graphics", "stats")
"""What R attaches at its start, in that order."""
NO_STARTUP_FILES = dict.fromkeys(
    ("R_PROFILE", "R_PROFILE_USER", "R_ENVIRON", "R_ENVIRON_USER"), os.devnull
)
_GET_R = (
    f"Install R {OLDEST_R} or later and put Rscript on PATH, "
    "or run `make env` in a checkout, which builds R with conda."
)


class RError(RuntimeError):
    """R cannot be used, or stopped with an error."""


@dataclass(frozen=True)
class Installation:
    rscript: str | None = None
    home: str = ""
    libraries: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    failure: str = ""
    """What Rscript said, if it would not run."""


def _conda_home() -> Path | None:
    """The R that shares a conda environment with this Python, activated or not."""
    home = Path(sys.prefix, "lib", "R")
    return home if Path(sys.prefix, "conda-meta").is_dir() and home.is_dir() else None


def _find_rscript() -> str | None:
    home = _conda_home() or os.environ.get("R_HOME")
    return shutil.which("Rscript", path=Path(home, "bin") if home else None)


def _probe_environment() -> dict[str, str]:
    """Under conda, hide other libraries: a package built for another R can crash this one.

    Elsewhere the probe reads the user's start-up files, since that is how renv names its library.
    """
    environment = dict(os.environ)
    if home := _conda_home():
        own = dict.fromkeys(("R_LIBS_USER", "R_LIBS_SITE"), str(home / "library"))
        environment |= NO_STARTUP_FILES | own | {"R_HOME": str(home)}
        environment["R_LIBS"] = os.environ.get("OSA_BRIDGE_R_LIBS", "")
    return environment


@cache
def installation() -> Installation:
    rscript = _find_rscript()
    if rscript is None:
        return Installation()
    try:
        probe = subprocess.run(
            [rscript, R_SCRIPTS / "probe.R", *REQUIRED, *OPTIONAL],
            env=_probe_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Installation(rscript, failure=str(error))
    facts = re.findall(r"^osa_bridge\t(\w+)\t(.*)$", probe.stdout, re.MULTILINE)
    if probe.returncode or not facts:
        said = " ".join(probe.stderr.split())
        return Installation(rscript, failure=said or f"exit status {probe.returncode}")
    return Installation(
        rscript,
        home=dict(facts)["home"],
        libraries=tuple(value for kind, value in facts if kind == "library"),
        versions={kind: value for kind, value in facts if kind not in ("home", "library")},
    )


def versions() -> dict[str, str]:
    """The version of R, under "R", and of each installed package. Empty where there is no R."""
    return dict(installation().versions)


def _older(version: str, than: str) -> bool:
    ours, theirs = ([int(part) for part in re.findall(r"\d+", text)] for text in (version, than))
    return ours < theirs


def _conda_command(verb: str, *arguments: str) -> str:
    tool = next(filter(shutil.which, ("micromamba", "mamba")), "conda")
    return shlex.join([tool, verb, "-p", sys.prefix, *arguments])


def _conda_install(*names: str) -> str:
    return _conda_command("install", "-c", "conda-forge", *names)


def install_command(packages: list[str], rscript: str | None) -> str:
    """The shell command that adds these packages to an R, by default the one on PATH."""
    names = ", ".join(f'"{package}"' for package in packages)
    code = f"chooseCRANmirror(ind = 1); install.packages(c({names})"
    if not _conda_home():
        return shlex.join([rscript or "Rscript", "-e", f"{code})"])
    # conda-forge has no bnlearn for Arm.
    if "bnlearn" in packages and platform.machine() in ("arm64", "aarch64"):
        return _conda_command("run", "Rscript", "--vanilla", "-e", f"{code}, .Library)")
    return _conda_install(*(f"r-{package.lower()}" for package in packages))


def problems_of_r(found: Installation) -> list[str]:
    """What is wrong with R itself, each with its cure."""
    if found.rscript is None:
        home = os.environ.get("R_HOME")
        return [f"R was not found{f' in R_HOME ({home})' if home else ''}. {_GET_R}"]
    if found.failure:
        return [f"{found.rscript} does not run ({found.failure}). Repair it or its start-up files."]
    problems = []
    if too_old := _older(found.versions["R"], OLDEST_R):
        problems.append(f"R {found.versions['R']} is too old. {_GET_R}")
    lacking = {name: name for name in REQUIRED if name not in found.versions}
    for name, oldest in OLDEST_PACKAGES.items():
        if _older(found.versions.get(name, oldest), oldest):
            lacking[name] = f"{name} {oldest} or later"
    if lacking:
        command = install_command(list(lacking), None if too_old else found.rscript)
        when = "With the newer R, run" if too_old else "Run"
        problems.append(f"R lacks {', '.join(lacking.values())}. {when}: {command}")
    return problems


@cache
def why_unavailable() -> str | None:
    """What keeps the R engine from running and how to mend it, or None if nothing does."""
    problems = problems_of_r(installation())
    if find_spec("rpy2") is None:
        pip = shlex.join([sys.executable, "-m", "pip", "install", "rpy2>=3.6.7,<3.7"])
        command = _conda_install("rpy2") if _conda_home() else pip
        when = "Once R is in order, run" if problems else "Run"
        problems.append(f"rpy2 is not installed. {when}: {command}")
    return "\n".join(problems) or None
