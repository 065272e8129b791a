import numpy as np
import pandas as pd
import pytest

from osa_bridge.cohort import UnansweredError, load_cohort

CHILD = np.tile(np.arange(60), 3)


def visits(noise=0.5):
    """Sixty children seen three times each."""
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(60, 8))[CHILD] + rng.normal(0, noise, (180, 8))
    return pd.DataFrame(answers).add_prefix("a").assign(osa=CHILD % 2, record_id=range(180))


def families(frame, **options):
    return load_cohort(frame, outcome="osa", positive="1", **options).cohort.groups.to_numpy()


@pytest.mark.parametrize(
    "column",
    [
        {"nhs_number": CHILD * 7919 + 4_000_000_001},
        {"Patient Name": [f"Child {number}x" for number in CHILD]},
        {"ptid": [f"k{number}" for number in CHILD]},
        {"kid": CHILD + 10},
    ],
    ids=lambda column: next(iter(column)),
)
@pytest.mark.parametrize("id", [None, "record_id"])
def test_a_childs_visits_are_asked_about_whatever_the_column_is_called(column, id, study):
    frame = visits().assign(**column)
    with pytest.raises(UnansweredError, match=next(iter(column))) as raised:
        families(frame, id=id)
    (question,) = raised.value.questions
    related, unrelated = question.answers.values()
    assert families(frame, id=id, study=study(related)).tolist() == CHILD.tolist()
    assert families(frame, id=id, study=study(unrelated)).tolist() == list(range(180))


def test_the_group_column_joins_rows_and_is_no_predictor(study):
    frame = visits(noise=9).assign(household=CHILD // 2)
    cohort = load_cohort(
        frame, outcome="osa", positive=1, study=study('group = "household"')
    ).cohort
    assert cohort.groups.tolist() == (CHILD // 2).tolist()
    assert "household" not in cohort.answers


def test_a_patient_id_joins_visits_even_where_the_answers_do_not_show_it():
    assert (
        families(visits(noise=9).assign(patient_id=CHILD), id="record_id").tolist()
        == CHILD.tolist()
    )


def test_a_ceiling_or_a_code_that_many_alike_rows_share_joins_nobody():
    rng = np.random.default_rng(2)
    items = pd.DataFrame(rng.normal(size=(200, 8))).add_prefix("a")
    items[:60] *= 0.1
    frame = items.assign(ratio=np.r_[[5.0] * 60, rng.uniform(0, 5, 140)], osa=np.arange(200) % 2)
    assert families(frame).tolist() == list(range(200))


def test_a_total_score_or_a_shared_date_joins_nobody():
    rng = np.random.default_rng(1)
    items = pd.DataFrame(rng.normal(rng.normal(size=(300, 1)), 0.3, (300, 8))).add_prefix("a")
    days = np.datetime64("2020-01-01") + rng.integers(60, size=300)
    frame = items.assign(total=items.sum(axis=1).round(), seen=days, osa=rng.integers(2, size=300))
    assert families(frame).tolist() == list(range(300))


def test_ids_too_long_for_a_double_stay_apart():
    ids = [f"9000000000000000{number:03}" for number in CHILD]
    assert families(visits().assign(patient_id=ids), id="patient_id").tolist() == CHILD.tolist()


def symptoms(rows, items, link):
    """Unrelated children's yes-or-no answers, which go together by a shared burden."""
    rng = np.random.default_rng(0)
    burden = link * rng.normal(size=(rows, 1))
    answers = pd.DataFrame(burden + rng.normal(size=(rows, items)) > 0.5).add_prefix("q")
    return answers.astype(int)


@pytest.mark.parametrize(
    "answers",
    [
        symptoms(200, 8, link=0),
        symptoms(200, 14, link=0.6),
        symptoms(2000, 22, link=1.3),
        symptoms(200, 12, link=0.7).assign(total=lambda items: items.sum(axis=1)),
        pd.get_dummies(pd.DataFrame(np.random.default_rng(0).choice(list("abcde"), (200, 4)))),
    ],
    ids=["few items", "related items", "many rows", "a total", "indicators"],
)
def test_unrelated_children_who_answer_alike_stay_apart(answers):
    assert answers.duplicated().sum() >= 10
    assert len(set(families(answers.assign(osa=answers.index % 2)))) == len(answers)


@pytest.mark.parametrize("copies", [10, 200])
def test_copied_rows_of_a_questionnaire_are_joined(copies):
    answers = symptoms(200, 30, link=0.3).assign(osa=np.arange(200) % 2)
    groups = families(pd.concat([answers, answers.head(copies)]))
    assert groups.tolist() == [*range(200), *range(copies)]


def test_in_a_file_pasted_twice_the_commoner_answers_are_joined_too():
    answers = symptoms(200, 14, link=0.6).assign(osa=np.arange(200) % 2)
    first, second = families(pd.concat([answers, answers])).reshape(2, -1)
    assert (first == second).mean() > 0.9
