import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

from osa_bridge import native
from osa_bridge.cohort import fingerprint, load_cohort, simulate, synthetic_cohort
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY


@pytest.fixture(scope="module")
def stand_in():
    return load_cohort(STAND_IN, study=STAND_IN_STUDY)


def test_the_shipped_files_are_the_generators_default_output(stand_in):
    raw, study = simulate()
    assert raw.shape == (200, 172)
    assert raw.to_csv(index=False, lineterminator="\n") == STAND_IN.read_text("utf-8")
    assert study == STAND_IN_STUDY.read_text("utf-8")
    assert fingerprint(synthetic_cohort()) == fingerprint(stand_in)


def test_cleaning_leaves_the_papers_counts(stand_in):
    assert np.bincount(stand_in.labelled.outcome).tolist() == [76, 111]
    assert np.bincount(stand_in.cohort.outcome).tolist() == [67, 106]
    sizes = {name: len(names) for name, names in stand_in.cohort.codebook.subsets.items()}
    assert sizes == {"survey": 149, "craniofacial": 8, "combined": 157}
    assert sum(variable.kind == "continuous" for variable in stand_in.cohort.variables) == 6


@pytest.mark.parametrize("seed", [1, 2])
def test_the_bite_has_the_counts_of_tables_2_and_9(seed):
    cleaned = synthetic_cohort(seed=seed)
    answers = cleaned.cohort.answers
    crossed = pd.crosstab(answers["overbite"], answers["overjet"])
    printed = crossed.loc[["deep bite", "normal", "open bite"], ["increased", "normal", "reverse"]]
    assert printed.to_numpy().tolist() == [[15, 27, 0], [15, 96, 8], [3, 2, 7]]
    severe = cleaned.labelled.scores()[["overjet", "overbite"]].eq(2)
    assert severe.groupby(cleaned.labelled.outcome).sum().to_numpy().tolist() == [[11, 1], [41, 12]]


def test_reversed_items_rise_with_symptoms_and_patients_are_more_spread_out(stand_in):
    scores, patient = stand_in.cohort.subset("survey").scores(), stand_in.cohort.outcome == 1
    reversed_items = stand_in.log.query("action == 'reversed'")["name"]
    total = scores[reversed_items].mean(axis=1)
    assert total[patient].mean() > total[~patient].mean()
    assert (scores[patient].std() > scores[~patient].std()).mean() > 0.75


def test_items_correlate_more_within_a_questionnaire(stand_in):
    correlations = stand_in.cohort.scores().corr()
    parent = correlations.filter(regex="^parent_", axis=0)
    within = parent.filter(regex="^parent_").to_numpy()[~np.eye(23, dtype=bool)]
    assert within.mean() > 2 * parent.filter(regex="^habits_").mean(axis=None)


@pytest.mark.parametrize(("subset", "accuracy"), [("survey", 0.8), ("craniofacial", 0.7)])
def test_it_is_about_as_hard_as_the_papers_cohort(stand_in, subset, accuracy):
    scores = stand_in.cohort.subset(subset).scores()
    splits = StratifiedShuffleSplit(10, test_size=0.3, random_state=0)
    forest, X = native.RandomForest(random_state=1), scores.fillna(scores.median())
    reached = cross_val_score(forest, X, stand_in.cohort.outcome, cv=splits).mean()
    assert reached == pytest.approx(accuracy, abs=0.05)


def test_the_synthetic_mark_follows_the_rows_and_not_the_study_file(stand_in):
    raw, _ = simulate()
    assert stand_in.cohort.codebook.synthetic
    assert load_cohort(
        raw, outcome="osa", positive="mild,moderate,severe"
    ).cohort.codebook.synthetic
    renamed = raw.assign(subject_id=[f"P{number}" for number in range(200)])
    assert not load_cohort(renamed, study=STAND_IN_STUDY).cohort.codebook.synthetic


def test_any_size_keeps_the_proportions():
    assert np.bincount(synthetic_cohort(1_000).cohort.outcome).tolist() == [335, 530]
