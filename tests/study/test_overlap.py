"""Finding the subjects whom a study has already seen, and no others."""

import numpy as np
import pandas as pd
import pytest

from osa_bridge.cohort.model import Codebook, Cohort, Variable
from osa_bridge.study.overlap import overlap
from tests.clinic import clinic


def items(rows, seed, count=22, alike=1.0):
    """Yes-or-no items that go together, sorted by outcome. Many subjects answer no to all."""
    rng = np.random.default_rng(seed)
    trait = alike * (rng.normal(size=rows) + (np.arange(rows) < rows / 2))
    return pd.DataFrame(trait[:, None] + rng.normal(size=(rows, count)) > 1, dtype=float)


def measures(rows, seed):
    """Four coarse items and two measurements, a tenth of them blank."""
    frame = clinic(rows, seed).drop(columns=["child", "osa"])
    words = {"no": 0, "yes": 1, "cross": 0, "deep": 1, "open": 2}
    return frame.replace(words).astype(float)


def cohort(answers, ids=None, groups=None):
    index = pd.Index(map(str, range(len(answers)) if ids is None else ids))
    answers = answers.rename(columns=str).set_axis(index)
    variables = [Variable(name=name, label=name, kind="continuous") for name in answers]
    codebook = Codebook(
        title="", id="id", outcome="y", positive="1", variables=variables, subsets={}
    )
    outcome = pd.Series(np.arange(len(index)) < len(index) / 2, index, dtype=int)
    groups = pd.Series(range(len(index)) if groups is None else groups, index)
    return Cohort(answers, outcome, groups, codebook)


def found(study, new, ids=None, groups=None):
    new = cohort(new, ids, groups)
    seen = overlap(cohort(study), new).query("action == 'already seen'")["name"]
    return set(new.answers.index.get_indexer(seen))


KINDS = {
    "measures": measures,
    "items": items,
    "few items": lambda rows, seed: items(rows, seed, count=4),
    "items that nearly agree": lambda rows, seed: items(rows, seed, count=50, alike=4),
}


@pytest.mark.parametrize("kind", KINDS)
def test_two_sites_that_both_number_from_one_share_nobody(kind):
    draw = KINDS[kind]
    assert sum(len(found(draw(200, seed), draw(200, seed + 50))) for seed in range(20)) <= 2


def test_two_files_that_are_sorted_alike_share_nobody():
    both = measures(400, 0).assign(age=lambda rows: rows["age"].round()).dropna()
    both = both.sort_values(["age", "bite"])
    assert found(both[::2], both[1::2]) == set()


@pytest.mark.parametrize("kind", KINDS)
def test_copies_that_keep_their_ids_are_all_found(kind):
    study = KINDS[kind](200, 0)
    new = pd.concat([study.iloc[::5], KINDS[kind](150, 1)])
    assert found(study, new, ids=[*range(0, 200, 5), *range(1000, 1150)]) == set(range(40))


def test_copies_under_other_ids_are_found_by_their_answers():
    study = measures(200, 0)
    copies = study.dropna(subset=["age", "weight"], how="all").iloc[::5]
    new = pd.concat([measures(150, 1), copies])
    assert found(study, new) == set(range(150, len(new)))


def test_a_file_that_has_grown_loses_only_its_old_rows():
    study = measures(200, 0).dropna(subset=["age", "weight"], how="all")
    assert found(study, pd.concat([study[:120], measures(200, 1)])) == set(range(120))


def test_a_shuffled_copy_of_the_study_is_all_seen_even_its_common_answers():
    study = items(200, 0, count=60)
    assert len(found(study, study.sample(frac=1, random_state=0), range(1000, 1200))) == 200


def test_later_visits_are_found_by_their_ids_though_answers_have_changed():
    study = items(200, 0)
    changed = np.random.default_rng(1).random((40, 22)) < 0.15
    new = pd.concat([abs(study.iloc[::5] - changed), items(100, 2)])
    assert found(study, new, ids=[*range(0, 200, 5), *range(1000, 1100)]) == set(range(40))


def test_a_seen_subjects_other_rows_go_too():
    study = measures(200, 0).dropna()
    new = pd.concat([study[:1], measures(50, 1)])
    assert found(study, new, ids=[0, *range(1000, 1050)], groups=[0, *range(50)]) == {0, 1}
