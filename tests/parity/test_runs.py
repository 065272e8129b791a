"""`compare RUN_A RUN_B`."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import osa_bridge
from osa_bridge import InputError, native, r
from osa_bridge.execution.tasks import FILLED, Task, perform
from osa_bridge.parity.reimputation import Reimputation, by_distance
from osa_bridge.parity.runs import compare_runs
from osa_bridge.results.schema import FitKey
from tests.clinic import DESCRIBED, clinic
from tests.parity.wrong_ports import HotDeck


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    return osa_bridge.run(
        clinic(), **DESCRIBED, out=out, engine="native", methods="lda,rf", splits=5, jobs=1
    )


def changed(run, **tables):
    return replace(run, _tables=tables)


def noisy(run, size):
    noise = np.random.default_rng(0).normal(0, size, len(run.predictions))
    risks = run.predictions["probability"] + noise
    return changed(run, predictions=run.predictions.assign(probability=risks))


def verdicts(a, b):
    return {each.method: each.finding.verdict for each in compare_runs(a, b, None, None)[1]}


def test_a_run_is_exactly_itself(study, tmp_path):
    osa_bridge.compare(study.folder, study.folder, out=tmp_path)
    parity = osa_bridge.load(tmp_path).parity
    assert parity[["method", "verdict"]].to_numpy().tolist() == [["lda", "exact"], ["rf", "exact"]]


def test_only_a_random_method_may_differ_a_little(study):
    assert verdicts(study, noisy(study, 0.01)) == {"lda": "different", "rf": "equivalent"}
    assert verdicts(study, noisy(study, 0.5)) == {"lda": "different", "rf": "different"}


@pytest.mark.parametrize("spoil", [np.round, lambda risks: 0 * risks + 0.3])
def test_runs_whose_risks_are_labels_or_all_alike_prove_nothing(study, spoil):
    risks = spoil(study.predictions["probability"])
    plain = changed(study, predictions=study.predictions.assign(probability=risks))
    assert set(verdicts(plain, plain).values()) == {"not_comparable"}


def test_a_run_that_lacks_some_predictions_is_different(study):
    fewer = changed(study, predictions=study.predictions[::2])
    assert set(verdicts(study, fewer).values()) == {"different"}


def test_the_step_between_two_grades_is_no_part_of_the_yardstick(study):
    def graded(run):
        risks = run.predictions["probability"]
        steps = {"mild": 0.9 + risks / 10, "severe": risks / 10}
        return changed(
            run,
            fits=pd.concat(run.fits.assign(variant=grade) for grade in steps),
            predictions=pd.concat(
                run.predictions.assign(variant=grade, probability=each)
                for grade, each in steps.items()
            ),
        )

    assert verdicts(graded(study), graded(noisy(study, 0.01)))["rf"] == "equivalent"
    assert verdicts(graded(study), graded(noisy(study, 0.5)))["rf"] == "different"


def test_one_split_cannot_show_equivalence(study):
    other = noisy(study, 0.01)
    first = changed(other, fits=other.fits.query("split == 1"), predictions=other.predictions)
    assert verdicts(study, first)["rf"] == "inconclusive"


def test_only_the_references_refusal_is_not_comparable(study):
    refusing = changed(study, fits=study.fits.assign(status="not_estimable"))
    assert verdicts(refusing, study)["lda"] == "not_comparable"
    assert verdicts(study, refusing)["lda"] == "different"


def test_a_logistic_fit_that_is_not_defined_is_not_comparable(study):
    undefined = changed(study, fits=study.fits.assign(defined=False))
    assert set(verdicts(undefined, study).values()) == {"not_comparable"}


def test_runs_on_other_rows_are_refused(study):
    other = replace(study, manifest=study.manifest.model_copy(update={"seed": 2}))
    with pytest.raises(InputError, match="differ in their seed"):
        verdicts(study, other)


def test_one_folder_and_options_for_fitting_are_refused(study):
    with pytest.raises(InputError, match="two run folders"):
        osa_bridge.compare(study.folder)
    with pytest.raises(InputError, match="--splits does not apply"):
        osa_bridge.compare(study.folder, study.folder, splits=3)


@pytest.mark.parametrize(
    ("shared", "expected"), [(2, ["equivalent", "different"]), (0, ["not_comparable"] * 2)]
)
def test_an_imputation_passes_only_where_random_donors_would_not(shared, expected):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 12)) + shared * random.normal(size=(300, 1))
    X[random.random(X.shape) < 0.2] = np.nan
    twin, *references = (native.Mice(random_state=seed).fit_transform(X) for seed in range(4))
    candidates = twin, HotDeck(1).fit_transform(X.copy())
    assert [by_distance(X, each, references, "R's").verdict for each in candidates] == expected


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    """A study in each engine, of a cohort so wide that the two mice draw apart."""
    random = np.random.default_rng(0)
    case = np.arange(44) % 2
    items = np.clip((random.normal(size=(44, 40)) + 1.5 + 0.5 * case[:, None]).round(), 0, 4)
    table = pd.DataFrame(items).add_prefix("q").mask(random.random(items.shape) < 0.2)
    options = {"outcome": "osa", "positive": "1", "protocol": "paper", "methods": "tan", "jobs": 1}
    return [
        osa_bridge.run(
            table.assign(osa=case),
            **options,
            splits=2,
            engine=each,
            out=tmp_path_factory.mktemp(each),
        )
        for each in ("r", "native")
    ]


@pytest.mark.r
def test_engines_whose_imputers_drew_apart_are_judged_step_by_step(engines):
    with_r, twin = engines
    (result,) = compare_runs(with_r, twin, None, None)[1]
    assert result.finding.verdict == "not_comparable"
    assert re.search("model is exact.*cannot tell.*random donors", result.evidence)
    assert verdicts(with_r, noisy(twin, 1e-4)) == {"tan": "different"}
    assert verdicts(noisy(with_r, 1e-4), twin) == {"tan": "different"}


@pytest.mark.r
def test_a_run_that_filled_in_the_median_is_different(engines, monkeypatch):
    monkeypatch.setattr(r, "why_unavailable", lambda: "R was not found.")
    again = Reimputation(*engines, jobs=1)
    (subset,) = engines[0].manifest.settings.subsets
    theirs, _ = again.completed_tables("tan", subset)
    codes = again.cleaned.cohort.codes()
    medians = perform(
        Task(FitKey(subset, "mice"), lambda _: {FILLED: codes.fillna(codes.median())}, ())
    )
    found = again.spread("tan", subset, theirs, medians.tables[FILLED])
    assert (found.verdict, "there is no R here" in found.summary) == ("different", True)
