import errno
import json
import os
import shutil
import stat
import subprocess
import sys

import pytest

import osa_bridge
from osa_bridge import InputError
from osa_bridge.cohort import load_cleaned
from osa_bridge.results.folder import MARKER, locked
from osa_bridge.results.schema import conform
from osa_bridge.study.reporting import write_report
from tests.clinic import DESCRIBED, assert_same_results, clinic


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "copy")


def repeat(folder, data=None, **changes):
    choices = {"engine": "native", "methods": "lda,rf,tan", "splits": 2, "jobs": 1} | changes
    return osa_bridge.run(clinic() if data is None else data, **DESCRIBED, out=folder, **choices)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_results_do_not_depend_on_the_number_of_jobs(finished, tmp_path):
    assert_same_results(finished, repeat(tmp_path, jobs=2))


def test_the_folder_is_private_and_ignored_by_git(finished):
    assert stat.S_IMODE(finished.folder.stat().st_mode) == 0o700
    assert (finished.folder / ".gitignore").read_text() == "*\n"


def test_repeating_a_finished_run_changes_nothing(copy):
    before = contents(copy)
    repeat(copy)
    assert contents(copy) == before


def test_another_study_is_refused_and_the_difference_named(copy):
    before = contents(copy)
    with pytest.raises(InputError, match="its seed is 1, not 2"):
        repeat(copy, seed=2)
    edited = clinic()
    edited.loc[0, "age"] = 9.99
    with pytest.raises(InputError, match="its data is"):
        repeat(copy, edited)
    assert contents(copy) == before


@pytest.mark.parametrize("name", ["thesis.docx", "manifest.json"])
def test_someone_elses_files_are_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=r"other files|not written by osa_bridge"):
        repeat(tmp_path)
    assert contents(tmp_path) == {tmp_path / name: b"{}"}


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to"):
        repeat(tmp_path / "file" / "run")


def test_a_second_run_on_one_folder_is_refused(copy):
    with locked(copy), pytest.raises(InputError, match="Another run is using"):
        repeat(copy)


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def no_flock(request, monkeypatch):
    def refuse(*arguments):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr("fcntl.flock", refuse)


def test_without_flock_a_folder_still_takes_one_run_at_a_time(copy, no_flock):
    with locked(copy), pytest.raises(InputError, match=f"Another run.*delete .*{MARKER}"):
        repeat(copy)
    assert repeat(copy).manifest.complete


def test_without_flock_the_marker_of_a_killed_run_is_no_obstacle(copy, no_flock):
    dies = "import filelock, os, sys\nwith filelock.SoftFileLock(sys.argv[1]): os._exit(0)"
    subprocess.run([sys.executable, "-c", dies, copy / MARKER], check=True)
    assert (copy / MARKER).exists()
    assert repeat(copy).manifest.complete


@pytest.mark.parametrize("name", ["predictions", "cohort"])
def test_a_truncated_table_is_named_and_then_rewritten(finished, copy, name):
    path = copy / f"{name}.parquet"
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=path.name):
        write_report(osa_bridge.load(copy))
    repaired = repeat(copy)
    assert_same_results(finished, repaired)
    assert repaired.fits["seconds"].equals(finished.fits["seconds"])


def test_a_damaged_journal_is_named(copy):
    (copy / "report.html").unlink()
    (copy / "journal.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"journal\.sqlite is damaged"):
        repeat(copy)


def test_a_new_prevalence_reuses_the_fits(finished, copy):
    adjusted = repeat(copy, prevalence=0.05)
    assert adjusted.manifest.settings.prevalence == 0.05
    assert adjusted.fits["seconds"].equals(finished.fits["seconds"])


def test_a_folder_from_a_later_version_says_so(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"schema_version": 99}))
    with pytest.raises(InputError, match="newer osa_bridge"):
        osa_bridge.load(copy)


def test_a_further_method_and_split_fit_only_what_is_new(finished, copy, tmp_path):
    larger = {"methods": "lda,gnb,rf,tan", "splits": 3}
    grown = repeat(copy, **larger)
    assert_same_results(grown, repeat(tmp_path / "afresh", **larger))
    assert len(grown.fits.merge(finished.fits)) == len(finished.fits)
    with pytest.raises(InputError, match="it has gnb, 3 splits, which this command would drop"):
        repeat(copy)


def test_a_subset_added_to_the_study_file_or_edited_there_is_followed(tmp_path):
    def with_subsets(lines):
        (tmp_path / "study.toml").write_text(f'[subsets]\nall = ["*"]\n{lines}')
        run = repeat(tmp_path / "run", study=tmp_path / "study.toml", methods="lda", splits=1)
        return run.fits.query("method == 'lda'").set_index("subset")["seconds"]

    first, added = with_subsets(""), with_subsets('few = ["age"]')
    edited = with_subsets('few = ["snoring"]')
    assert first["all"] == added["all"] == edited["all"]
    assert added["few"] != edited["few"]


def test_an_edit_that_changes_no_answer_still_reaches_the_codebook(finished, copy, tmp_path):
    (tmp_path / "study.toml").write_text("[columns.age]\nrange = [0, 18]\n")
    edited = repeat(copy, study=tmp_path / "study.toml")
    assert load_cleaned(copy).cohort.codebook.readings["age"].range == (0, 18)
    assert edited.fits["seconds"].equals(finished.fits["seconds"])


def test_an_unknown_table_is_an_error_and_an_unused_one_has_its_columns(finished):
    with pytest.raises(InputError, match='Did you mean "metrics"'):
        finished.table("metric")
    assert finished.table("mapper_nodes")["positive"].dtype == "int64"
    with pytest.raises(KeyError, match="truth"):
        conform("predictions", finished.predictions.drop(columns="truth"))
