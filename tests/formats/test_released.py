"""Files that a release wrote must open in every later one. Never rewrite a version's folder.

Each holds a synthetic cohort, its study file, and the run folder made from them without its report.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import osa_bridge
from osa_bridge.cohort import load_cleaned, load_cohort
from osa_bridge.modelling.scores import softened_log_odds
from osa_bridge.results.schema import SCHEMA_VERSION
from osa_bridge.study.final_model import final_model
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


def test_every_stored_value_is_read_and_exported_as_it_was_written(released):
    before = {path: path.read_bytes() for path in (released / "run").iterdir()}
    run = osa_bridge.load(released / "run")
    osa_bridge.export(run, "csv")
    for name in run.manifest.tables:
        stored = pd.read_parquet(run.folder / f"{name}.parquet")
        pd.testing.assert_frame_equal(run.table(name)[list(stored)], stored, check_dtype=False)
        exported = pd.read_csv(run.folder / "export" / f"{name}.csv", float_precision="round_trip")
        numbers = stored.select_dtypes(float)
        pd.testing.assert_frame_equal(exported[list(numbers)].astype(float), numbers)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_report_and_the_estimates_give_the_stored_auc(released):
    run = osa_bridge.load(released / "run")
    rows = pd.read_parquet(run.folder / "predictions.parquet")
    rows = rows.query("method == 'rf' and subset == 'everything'").groupby("split")
    expected = rows.apply(lambda each: roc_auc_score(each["truth"], each["probability"])).mean()
    wanted = "method == 'rf' and subset == 'everything' and metric == 'auc' and group.isna()"
    row = run.estimates.query(wanted).iloc[0]
    assert row["value"] == pytest.approx(expected)
    assert f"{expected:.2f} ({row['low']:.2f} to" in write_report(run).read_text("utf-8")


def test_format_1_gains_the_typed_columns_and_ranks_subjects_as_its_release_did(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "1", tmp_path / "released")
    run = osa_bridge.load(folder / "run")
    splits = run.table("splits")
    groups = load_cleaned(run.folder).cohort.groups
    assert splits["group"].tolist() == groups[splits["subject"]].tolist()
    assert run.fits.query("method == 'lda'")["defined"].all()
    prediction = osa_bridge.predict(run, folder / "cohort.csv", "rf")
    assert "fitted and calibrated now" in prediction.model
    # The forest's votes, which that release gave as risks. Calibration is linear on this scale.
    votes = np.array([[0.926], [0.854], [0.044], [0.118], [0.06]])
    scores = np.arcsinh(softened_log_odds(votes))[:, 0]
    assert np.corrcoef(scores, logit(prediction.risks["probability"].head()))[0, 1] > 1 - 1e-12


@pytest.mark.parametrize(("name", "metric"), [("graded", "ordinal_c"), ("validation", "auc")])
def test_format_2_opens_its_other_kinds_of_folder(tmp_path, name, metric):
    run = osa_bridge.load(shutil.copytree(Path(__file__).parent / "2" / name, tmp_path / name))
    stored = pd.read_parquet(run.folder / "metrics.parquet").dropna(subset="subset")
    stored = stored.query("metric == @metric").groupby("method")["value"].mean()
    found = run.estimates.query("metric == @metric and group.isna()").set_index("method")["value"]
    np.testing.assert_allclose(found[stored.index], stored)
    assert "synthetic" in write_report(run).read_text("utf-8")
    assert len(osa_bridge.export(run, "csv")) > len(run.manifest.tables)


def test_every_stored_model_of_format_2_is_reproduced():
    run = osa_bridge.load(Path(__file__).parent / "2" / "run")
    models = run.table("models").query("subset == 'everything' and defined")
    assert len(models) >= 10
    for method in models["method"]:
        # Fitting holds each model to the probe risks that the release stored.
        assert final_model(run, method, "everything").fit().recipe.probes
