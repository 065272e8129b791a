"""An ordered outcome is kept whole, by its names or by cut-offs."""

import re
import shlex

import numpy as np
import pytest

from osa_bridge.cohort import (
    UnansweredError,
    draft_study,
    fingerprint,
    load_cleaned,
    load_cohort,
    read_second_cohort,
    save_cleaned,
)
from osa_bridge.errors import InputError
from tests.cohort.samples import children, logged

WORDS = ["None", "Mild", "Moderate", "Severe"]
GRADES = "none,mild,moderate,severe"


def graded(cells, grades=GRADES, *, columns=None, **options):
    frame = children(osa=cells, **columns or {})
    return load_cohort(frame, outcome="osa", grades=grades, **options)


@pytest.mark.parametrize(
    ("cells", "grades", "labels", "expected"),
    [
        (["severe", "None", "MILD", "moderate"], GRADES, "none|mild|moderate|severe", [3, 0, 1, 2]),
        (WORDS, "None,mild or moderate,SEVERE", "None|mild or moderate|SEVERE", [0, 1, 1, 2]),
        ([1, 2, 3], [3, 1, 2], "3|1|2", [1, 2, 0]),
        (["0", "1-2", "3 or more"], "0,1-2,3 or more", "0|1-2|3 or more", [0, 1, 2]),
        ([0.9, 1, 5, 10, 4.9], ">=1,>=5,>=10", "<1|1 to <5|5 to <10|>=10", [0, 1, 2, 3, 1]),
        ([1, 5, 5.1, "<1", ">30", "2-4"], [">1", ">5"], "<=1|>1 to 5|>5", [0, 1, 2, 0, 2, 1]),
        ([92, 91, 85, 84], "<92,<85", ">=92|85 to <92|<85", [0, 1, 1, 2]),
        ([0, 1, 2], ">=1,>1", "<1|1 to 1|>1", [0, 1, 2]),
    ],
)
def test_each_subject_gets_the_grade_of_its_value(cells, grades, labels, expected, tmp_path):
    save_cleaned(graded(cells, grades), tmp_path)
    cohort = load_cleaned(tmp_path).cohort
    assert cohort.outcome.head(len(cells)).tolist() == expected
    assert "|".join(cohort.codebook.grades) == labels
    assert cohort.codebook.target.classes == max(expected) + 1
    second = read_second_cohort(children(osa=cells[::-1]).head(len(cells)), cohort.codebook)
    assert second.outcome.tolist() == expected[::-1]


@pytest.mark.parametrize(
    ("cells", "grades"),
    [([*WORDS, "Inconclusive"], GRADES), ([0.5, 2, 7, 30, "<5"], ">=1,>=5,>=10")],
)
def test_a_value_in_no_grade_is_asked_about(cells, grades, study):
    with pytest.raises(UnansweredError, match=f"12 cells .*{cells[-1]}") as raised:
        graded(cells, grades)
    (lines,) = raised.value.questions[0].answers.values()
    cohort = graded(cells, grades, study=study(lines)).cohort
    assert cohort.outcome.tolist() == [0, 1, 2, 3] * 12
    with pytest.raises(InputError, match="cannot class"):
        read_second_cohort(children(osa=[*cells[:4], "borderline"]), cohort.codebook)


@pytest.mark.parametrize(
    ("grades", "options", "message"),
    [
        ("none,mild", {}, "three or more"),
        (">=5", {}, "two or more cut-offs"),
        (">=5,>=1", {}, "further out"),
        (">=1,<5", {}, "further out"),
        (">=1,>=5", {}, "needs numbers"),
        ("none,mild,mild,moderate,severe", {}, "more than one grade"),
        ("none,mild,moderate,sever", {}, f'no value "sever".*--grades "{GRADES}"'),
        (GRADES, {"positive": "severe"}, "either grades or two classes"),
        (GRADES, {"negative": "none"}, "either grades or two classes"),
    ],
)
def test_a_mistaken_rule_is_refused(grades, options, message):
    with pytest.raises(InputError, match=message):
        graded(WORDS, grades, **options)


def test_an_option_overrides_the_study_files_other_kind_of_rule(study):
    two = study('positive = "severe"\nnegative = "none"')
    assert graded(WORDS, study=two).cohort.outcome.max() == 3
    four = study('grades = ["none", "mild", "moderate", "severe"]')
    cohort = graded(WORDS, None, study=four, positive="severe").cohort
    assert (cohort.outcome.sum(), cohort.codebook.grades) == (15, ())


@pytest.mark.parametrize(
    ("values", "grades", "counts", "cure"),
    [
        (WORDS, GRADES, [25, 20, 11, 4], '--grades "none,mild,moderate or severe"'),
        (WORDS, GRADES, [12, 5, 25, 18], '--grades "none or mild,moderate,severe"'),
        (WORDS, GRADES, [45, 6, 5, 4], '--positive "mild,moderate,severe" --negative "none"'),
        ([0, 2, 7, 30], ">=1,>=5,>=10", [25, 20, 0, 15], '--grades ">=1,>=5"'),
        ([0, 2, 7, 30], ">=1,>=5,>=10", [2, 3, 30, 25], '--positive ">=10"'),
    ],
)
def test_a_small_grade_gets_the_merge_that_cures_it(values, grades, counts, cure):
    cells = np.repeat(values, counts)
    with pytest.raises(InputError, match=re.escape(f"Merge them with {cure},")):
        graded(cells, grades)
    words = shlex.split(cure)
    options = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
    assert graded(cells, **{"grades": None, **options}).cohort.outcome.value_counts().min() >= 10


@pytest.mark.parametrize(
    ("leak", "which"),
    [
        ([0.4, 2.5, 7.1, 30.2], "at least mild"),
        ([0, 0, 0, 1], "at least severe"),
        ([None, None, 3.5, 1.5, None, None, 1.5, 3.5], "at least moderate"),
        ([0, 1, 0, 0], "mild"),
    ],
)
def test_a_column_that_gives_one_cut_or_one_grade_away_stops_the_run(leak, which):
    with pytest.raises(InputError, match=f'determined by "lab" through its \\w+ for "{which}"'):
        graded(WORDS, columns={"lab": leak})


def test_a_column_that_comes_close_to_a_cut_is_suspect():
    surgery = [0, 0, 0, 1] * 12 + [0] * 12
    assert "at least severe" in logged(graded(WORDS, columns={"op": surgery}).log, "suspect")["op"]


@pytest.mark.parametrize(
    ("name", "cells", "line"),
    [
        ("osa", [*WORDS[::-1], "not done"], '["none", "mild", "moderate", "severe"]'),
        ("grade", [0, 1, 2, 3], "[0, 1, 2, 3]"),
        ("oAHI", [0.5, 2, 7, 30], '[">=1", ">=5", ">=10"]'),
    ],
)
def test_the_draft_suggests_grades_that_work_when_uncommented(name, cells, line, study):
    frame = children(**{name: cells})
    draft = draft_study(frame, outcome=name).replace(f"# grades = {line}", f"grades = {line}")
    cleaned = load_cohort(frame, study=study(draft))
    assert cleaned.cohort.codebook.target.classes == 4
    again = draft_study(frame, study=study(draft))
    assert fingerprint(load_cohort(frame, study=study(again))) == fingerprint(cleaned)


@pytest.mark.parametrize("cells", [["yes", "no", "unknown"], ["central", "mixed", "obstructive"]])
def test_the_draft_suggests_none_for_an_outcome_with_no_order(cells):
    assert "grades" not in draft_study(children(osa=cells), outcome="osa")


def test_a_second_cohort_keeps_one_subjects_rows_together():
    codebook = graded(WORDS).cohort.codebook
    second = read_second_cohort(children(osa=WORDS).head(4).assign(id=[*"abac"]), codebook)
    assert second.groups.tolist() == [0, 1, 0, 2]


def test_a_known_scale_may_be_reversed_and_not_scrambled():
    frame = children(osa=["none", "mild", "severe"])
    with pytest.raises(InputError, match="its scale runs none, mild, severe"):
        load_cohort(frame, outcome="osa", grades="severe,none,mild")
    falling = load_cohort(frame, outcome="osa", grades="severe,mild,none")
    assert falling.cohort.outcome.head(3).tolist() == [2, 1, 0]
