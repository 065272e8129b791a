import numpy as np
import pandas as pd
import pytest

from osa_bridge.errors import InputError
from tests.cohort.samples import ROWS, children, load, logged, variable

RNG = np.random.default_rng(1)
IS_CASE = children()["osa"] == "yes"
THIN_TAIL = [0] * 30 + [1] * 18 + [2] * 8 + [3] * 3


@pytest.mark.parametrize(
    ("name", "cells", "codes"),
    [
        ("item", [0, 1, 2, 3, 9], {9}),
        ("item", [2, 3, 4, 5, 9], {9}),
        ("item", [1, 2, 7, 9], {7, 9}),
        ("item", [1, 2, 3, 4, -1], {-1}),
        ("age", [3, 8, 12, 17, 99], {99}),
        ("cholesterol", [120, 250, 1775, -9], {-9}),
        ("sleep", [2, 5, 7, 9, 12, 77, 99], {77, 99}),
        ("slept_8_hours", [0, 1, 9], {9}),
        ("sleep", [5, 6, 7, 9], set()),
        ("pain", range(10), set()),
        ("oxygen", [90, 92, 95, 99], set()),
        ("siblings", [*THIN_TAIL, 9], set()),
        ("colds", [*THIN_TAIL, 8], set()),
        ("index", [*range(31), 88], set()),
        ("overjet", [-2, 0, 1, 2, 3, 5, 8], set()),
        ("change", [-2, -1, 1, 2], set()),
        ("item", [1, 2, 3, 4, 888], {888}),
        ("item", [1, 2, 1, 2, 98], {98}),
        ("item", [1, 2, 3, 4] * 4 + [99, 111], {99, 111}),
        ("newborn", [1, 3, *[7, 8, 9] * 9], set()),
        ("wet_nights", [0, 1, 2, 3, 7], set()),
        ("bmi_centile", [5, 25, 50, 60, 99], set()),
        ("overbite_mm", [-2, -1, *[1, 2, 3, 4] * 9], set()),
        ("mass", [*range(15, 66), 99], set()),
        ("cholesterol", [0] * 12 + list(range(180, 276, 2)), {0}),
        ("screen_minutes", [0] * 12 + list(range(5, 245, 5)), set()),
        ("bmi", [0, *range(14, 30)], {0}),
        ("z", [-9.99, -2.1, 0.3, 2.2], {-9.99}),
        ("change", [-9, -4, 0, 3, 9], set()),
    ],
)
def test_missing_codes_are_blanked_and_real_values_are_not(name, cells, codes):
    kept = load(children(**{name: cells})).cohort.scores()[name].dropna()
    assert set(cells) - set(kept) == codes


def test_a_lone_7_is_a_code_where_other_items_use_9():
    cleaned = load(children(first=[*THIN_TAIL, 7], second=[0, 1, 2, 3, 9]))
    assert logged(cleaned.log, "missing code")["first"] == "7 read as blank in 1 cell"


def test_minus_9_below_negative_values_is_a_code_where_the_file_uses_it_and_else_a_question():
    base_excess = [-9, -2.5, -1.2, 0.4, 1.5, 6.1]
    with pytest.raises(InputError, match="holds -9 in 10 cells"):
        load(children(base=base_excess))
    answers = load(children(base=base_excess, pulse=[70, 85, 96, -9])).cohort.answers
    assert (answers["base"].min(), answers["base"].isna().sum()) == (-2.5, 10)


def test_a_count_that_may_be_a_code_is_pointed_out():
    suspects = logged(load(children(siblings=[*THIN_TAIL, 9])).log, "suspect")
    assert "may be a missing code" in suspects["siblings"]


@pytest.mark.parametrize(
    "text",
    [
        "columns.item.missing = []",
        "columns.item.range = [0, 9]",
        "cleaning.guess_missing_codes = false",
    ],
)
def test_the_study_file_can_keep_a_code(text, study):
    assert load(children(item=[0, 1, 2, 3, 9]), study=study(text)).cohort.scores().item.max() == 9


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("row", range(1, 61), "an identifier"),
        ("chart", RNG.integers(10**7, 10**8, ROWS), "an identifier"),
        ("surname", [f"Name {letter}" for letter in "abcdefghij"], "an identifier"),
        ("seen", ["2021-03-24", "2021-05-06"], "dates or times"),
        ("seen", ["4 March 2021", "May 6, 2021"], "dates or times"),
        ("seen", pd.date_range("2021", periods=9), "dates or times"),
        ("seen", range(44_200, 44_400, 9), "dates or times"),
        ("born", [20100109, 20111230], "dates or times"),
        ("wave", ["2005-2006", "2007-2008"], "dates or times"),
        ("visit_year", [2019, 2020, 2021], "dates or times"),
        ("story", [f"woke {n} times" for n in range(30)], "free text"),
        ("hospital_no", RNG.integers(10**4, 10**5, ROWS), "an identifier"),
        ("same", [1], "the same answer"),
        ("sparse", [1, 2, None, None, None], "blank for 60%"),
    ],
)
def test_what_is_no_predictor_is_dropped_with_its_reason(name, cells, reason):
    assert logged(load(children(**{name: cells})).log, "dropped")[name].startswith(reason)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("birth_weight", np.sort(RNG.choice(range(2000, 4500), ROWS, replace=False))),
        ("red_cells", RNG.choice(range(400, 600), ROWS, replace=False) * 10_000),
        ("age_months", RNG.permutation(range(24, 84))),
        ("ige", ["<2", *range(60, 1, -1)]),
        ("income", ["decile 1", "decile 2", "decile 3"]),
        ("hours_on_phone", range(12)),
        ("time_on_phone", range(0, 300, 30)),
    ],
)
def test_honest_predictors_are_kept(name, cells):
    cleaned = load(children(**{name: cells}))
    assert cleaned.cohort.answers[name].notna().all()
    assert (name in logged(cleaned.log, "suspect")) == (name == "birth_weight")


@pytest.mark.parametrize(
    "levels",
    [
        ("never", "rarely", "sometimes", "often", "always"),
        ("never", "occasionally", "sometimes", "often"),
        ("low", "normal", "high"),
        ("strongly disagree", "disagree", "agree", "strongly agree"),
        ("<5", "5-9", "10-14", "15+"),
        ("<5", "5-9", "10+ years"),
        ("<3 wk", "1-6 mo", "7-11 mo", "1-3 yr", ">3 yr"),
        ("<6 Monate", "1-2 Jahre", ">2 Jahre"),
        ("0-20 min", "21-45 min", "1-2 hrs"),
        ("Grade 1", "Grade 2", "Grade 10"),
        ("1_0-4", "2_5-19", "3_20+"),
        ("negative", "trace", "+", "++"),
        ("low", "intermediate", "high"),
        ("Never", "Less than once a month", "Twice a month", "3 nights a week", "Every night"),
        ("no osa", "mild osa", "severe osa"),
    ],
)
def test_words_get_their_real_order(levels):
    plain = children(item=sorted(levels))
    for frame in (plain, plain.astype({"item": "category"})):
        found = variable(load(frame), "item")
        assert (found.kind, found.levels) == ("ordinal", levels)


def test_a_slip_of_the_pen_costs_one_cell_and_not_the_order():
    frame = children(sex=["boy", "girl"])
    frame.loc[0, ["snores", "asthma", "sex"]] = ["somtimes", "yse", "other"]
    cleaned = load(frame)
    assert [v.kind for v in cleaned.cohort.variables[1:]] == ["ordinal", "binary", "nominal"]
    assert logged(cleaned.log, "unreadable").keys() == {"snores", "asthma"}


def test_given_both_sides_any_other_value_is_no_outcome_and_a_rare_one_is_not_quoted():
    frame = children(osa=["apnea", "control"] * 28 + ["sibling of Ann", "moved away"])
    cleaned = load(frame, positive="apnea", negative="control,sibling of Ann")
    assert list(logged(cleaned.log, "no outcome")) == ["P057"]
    assert cleaned.cohort.outcome["P056"] == 0
    assert not cleaned.log["reason"].str.contains("Ann|moved").any()


def test_a_negative_cut_off_leaves_out_the_grey_zone():
    cleaned = load(children(osa=[0.5, 3, 12]), positive=">=5", negative="<1")
    assert cleaned.cohort.outcome.tolist() == [0, 1] * 20


def test_an_item_that_errs_twice_in_sixty_is_honest():
    assert "item" in load(children(item=IS_CASE ^ (IS_CASE.index < 2))).cohort.answers


@pytest.mark.parametrize(
    ("cells", "positive", "expected"),
    [
        (["none", "Mild", "severe"], "mild, SEVERE", [0, 1, 1]),
        ([0, 1.0, 2], [1, 2], [0, 1, 1]),
        ([4.9, 5, 31.5], ">=5", [0, 1, 1]),
        (["<1", "5,5", ">30", "2"], ">5", [0, 1, 1, 0]),
        ([0, 9, 1], 1, [0, 1, 0]),
        ([">5", "7", "2", "5"], ">5", [1, 1, 0, 0]),
        (["<1", "1-5", ">5", ">10"], ">5", [0, 0, 1, 1]),
        (["2.5/h", "12/h", "test failed", "1/h"], ">=5", [0, 1, 0]),
        (["No", "Yes (mild)", "Yes (severe)"], "Yes (severe)", [0, 0, 1]),
        (["No", "Yes (current)", "Yes (past)"], "yes", [0, 1, 1]),
        (["Normal", "Mild OSA", "Severe OSA"], "severe osa", [0, 0, 1]),
        (["apnea", "not asked", "control", "did not attend"], "apnea", [1, 0, 1]),
    ],
)
def test_positive_takes_values_or_a_cut_off(cells, positive, expected):
    outcome = load(children(osa=cells), positive=positive).cohort.outcome
    assert outcome.head(len(expected)).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["yes", "no"], {"outcome": "osaa"}, 'no column "osaa".*Did you mean "osa"'),
        (["yes", "no"], {"outcome": None}, "--outcome"),
        (["yes", "no"], {"positive": "severe"}, r'no value "severe".*\(no, yes\)'),
        (["yes", "no"], {"positive": ">5"}, "cut-off needs numbers"),
        (["yes", "no"], {"drop": ["*"]}, "No column is left"),
        (["yes"], {}, "has one class"),
        (["yes", "lost to follow-up"], {}, "known to be negative"),
        (["no"], {}, "has one class"),
        ([7, 8, 9], {"positive": ">5"}, "every subject is positive"),
        (["yes", "no"], {"negative": "yes"}, "both positive and negative"),
        (["yes"] + ["no"] * 19, {}, "3 positive and 57 negative"),
        ([None], {}, "is blank"),
        (np.linspace(0, 30, ROWS), {}, "Give a cut-off"),
    ],
)
def test_an_unusable_outcome_is_refused_with_its_cause(cells, options, cause):
    with pytest.raises(InputError, match=cause):
        load(children(osa=cells), **options)


@pytest.mark.parametrize(
    ("cells", "how"),
    [
        (IS_CASE * 10 + RNG.random(ROWS), "values"),
        (np.where(IS_CASE, "b", RNG.choice(["a", "c"], ROWS)), "values"),
        (np.where(IS_CASE, 1, np.nan), "blanks"),
        ((IS_CASE ^ (IS_CASE.index == 3)) * 10 + RNG.random(ROWS), "values in all but 1 row"),
    ],
)
def test_a_column_that_determines_the_outcome_stops_the_run(cells, how, study):
    with pytest.raises(InputError, match=f'"leak" through its {how}.*--drop "leak"'):
        load(children(leak=cells))
    allowed = load(children(leak=cells), study=study('cleaning.allow_leaks = ["leak"]'))
    assert "kept on request" in logged(allowed.log, "suspect")["leak"]


def test_strong_is_not_leaky_but_a_one_sided_answer_is_pointed_out():
    strong = np.where(IS_CASE, RNG.integers(2, 5, ROWS), RNG.integers(0, 3, ROWS))
    treated = IS_CASE & (IS_CASE.cumsum() <= 22)
    cleaned = load(children(strong=strong, treated=treated))
    assert list(logged(cleaned.log, "suspect")) == ["treated"]


def test_rows_that_repeat_a_patient_or_every_answer_share_a_family(study):
    items = {f"q{n}": RNG.integers(4, size=ROWS) for n in range(8)}
    frame = children(patient_id=[f"C{n}" for n in range(59)], **items).rename(
        columns={"id": "visit_id"}
    )
    copied = frame.columns.difference(["visit_id", "patient_id"])
    frame.loc[2, copied] = frame.loc[1, copied]
    family = load(frame).cohort.groups.to_numpy()
    assert (family[0], family[1], len(set(family))) == (family[59], family[2], 58)
    off = study("[cleaning]\ngroup_repeated_ids = false\ngroup_repeated_answers = false")
    assert load(frame, study=off).cohort.groups.is_unique


def test_rows_that_agree_by_chance_on_a_few_items_are_not_grouped():
    assert load(children().drop(columns="weight")).cohort.groups.is_unique


def test_a_subject_with_mostly_blanks_is_labelled_but_not_analysed():
    frame = children()
    frame.loc[4, ["weight", "snores"]] = None
    cleaned = load(frame)
    assert np.flatnonzero(~cleaned.included).tolist() == [4]
    assert list(logged(cleaned.log, "too many blanks")) == ["P004"]


def test_a_few_dates_that_lost_their_format_are_left_out_and_round_incomes_are_not():
    frame = children().assign(
        seen=np.resize([43840, 43872, 43901], ROWS), income=np.resize([40000, 45000, 50000], ROWS)
    )
    assert {"seen", "income"} & set(load(frame).cohort.answers) == {"income"}
