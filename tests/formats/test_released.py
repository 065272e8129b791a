"""Files that a release wrote must open in every later one. Never rewrite a version's folder.

Each holds a synthetic cohort, its study file, and the run folder made from them without its report.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import osa_bridge
from osa_bridge.cohort import load_cleaned, load_cohort
from osa_bridge.results.schema import SCHEMA_VERSION
from osa_bridge.study.reporting import write_report


@pytest.fixture(params=range(1, SCHEMA_VERSION + 1))
def released(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / str(request.param), tmp_path / "released")


def test_the_study_file_still_gives_the_stored_cohort(released):
    cohort = load_cohort(released / "cohort.csv", study=released / "study.toml").cohort
    stored = load_cleaned(released / "run").cohort
    pd.testing.assert_frame_equal(cohort.scores(), stored.scores())
    assert cohort.codebook.subsets == stored.codebook.subsets
    assert cohort.codebook.latent_groups == stored.codebook.latent_groups


def test_the_run_folder_opens_whole(released):
    run = osa_bridge.load(released / "run")
    assert all(len(run.table(name)) for name in run.manifest.tables)
    assert "Mapper" in write_report(run).read_text("utf-8")
    assert len(osa_bridge.export(run, "csv")) > len(run.manifest.tables)
    assert osa_bridge.predict(run, released / "cohort.csv", "rf").risks["probability"].count() == 40
