import pytest

from osa_bridge.paper import beside, checks, printed, replication
from osa_bridge.report.sections.performance import performance_table
from osa_bridge.report.view import RunView


@pytest.fixture(scope="module")
def view(stored_run):
    return RunView(stored_run("replicate", protocol="paper", subsets=("survey", "craniofacial")))


@pytest.mark.parametrize(
    ("group", "count"),
    [(checks.distance_checks, 8), (checks.clustering_checks, 10), (checks.rank_checks, 3)],
)
def test_the_printed_figures_are_reproduced(group, count):
    found = list(group())
    assert len(found) == count
    assert [check.computed for check in found] == [check.printed for check in found]


def test_a_wrong_formula_fails_its_checks(monkeypatch):
    monkeypatch.setattr(checks.explore, "paper_emd", lambda first, second: 0.1243)
    assert sum(check.printed != check.computed for check in checks.distance_checks()) == 7


def test_another_cohort_fails_the_checks_of_the_papers_cohort(view):
    _, verdict, totals, every = checks.blocks(view)
    assert verdict.text.startswith("5 of 26 checks FAILED")
    assert totals.frame["Passed"].tolist() == [8, 10, 3, 0]
    assert not every.folded


def test_swapping_four_rows_back_removes_the_significance(view):
    data = replication.friedman_beside_table(view).data.set_index("Measure")
    swapped = data["With four rows swapped back"].round(2)
    assert swapped[["PPV", "Sensitivity"]].tolist() == [0.18, 0.44]


def test_the_rows_called_swapped_are_those_that_the_arithmetic_picks(view):
    bold = replication.positive_class_table(view).bold.set_axis(printed.CLASSIFIERS)
    assert tuple(bold.index[bold["If control is positive"]]) == printed.CONTROL_AS_POSITIVE
    assert tuple(bold.index[bold["From NPV and specificity"]]) == printed.F1_OF_CONTROLS


def test_the_printed_means_stand_under_ours_in_table_3(view):
    table = beside.with_printed(performance_table(view, "survey"), view)
    (row,) = table.frame.index[table.frame["Method"] == "RF"]
    ours = view.table("metrics").query("subset == 'survey' and method == 'rf' and metric == 'npv'")
    assert table.frame.at[row, "NPV"].startswith(f"{ours['value'].mean():.2f} ±")
    assert table.remarks.loc[row, ["Method", "NPV"]].tolist() == ["paper: swapped", "paper 0.80"]
    assert table.data.at[row, "npv_printed"] == 0.8
