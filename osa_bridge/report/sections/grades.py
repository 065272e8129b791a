"""How well the model tells grades apart, and which inputs rise with them."""

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED
from osa_bridge.report import findings
from osa_bridge.report.blocks import Block, Note, Section, Table
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import measure_text, spans, with_interval
from osa_bridge.results.univariate import trends

_INPUTS_LISTED = 15


def measure_table(view: RunView) -> Table:
    lowest, *_, highest = view.settings.grades
    about = {
        "ordinal_c": ("Ordinal c", "The chance of putting two grades in order; 0.5 is guessing"),
        "kappa": ("Weighted kappa", "Agreement with the true grade; 0 is guessing, 1 is perfect"),
        "rps": ("Ranked probability score", "The squared error of the risks; 0 is perfect"),
        "top_called_lowest": (f"Grade {highest} called {lowest}", "The worst miss"),
    }
    found = {name: view.estimate(*view.featured, name) for name in about}
    rows = [
        (label, measure_text(name, found[name]), means) for name, (label, means) in about.items()
    ]
    return Table(
        "grading",
        "The model as a grader",
        "In test subjects, with 95% intervals.",
        pd.DataFrame(rows, columns=["Measure", "Result", "Meaning"]),
        data=pd.DataFrame([spans(found)]),
    )


def confusion_table(view: RunView) -> Table:
    counts = view.grade_table(*view.featured)
    subjects = counts.sum(axis=1)
    frame = counts.div(subjects, axis=0).map("{:.0%}".format).add_prefix("Called ")
    frame.insert(0, "Subjects", subjects.round().astype(int))
    right = [[true == called for called in counts.columns] for true in counts.index]
    return Table(
        "true by predicted",
        "True against predicted grades",
        "Each row's test subjects, by the grade that they were given: the highest that they were "
        "likelier than not to reach. Bold is the right grade. This call leans to the common "
        "grades, so screen with the cuts of the next section.",
        frame.reset_index(names="True grade"),
        data=counts.add_prefix("Called ").reset_index(names="True grade"),
        bold=pd.DataFrame(right, columns=frame.columns[1:]),
    )


def trend_tables(view: RunView) -> list[Table]:
    cohort, grades = view.cohort, view.settings.grades
    names = [variable.name for variable in view.inputs if variable.kind != "nominal"]
    if not names:
        return []
    scores = cohort.scores()[names]
    data = trends(scores, cohort.outcome, cohort.groups)
    by_grade = scores.groupby(cohort.outcome)
    means = by_grade.mean().where(by_grade.count() >= FEWEST_DESCRIBED).T
    means = means.rename(columns=lambda grade: f"Mean: {grades[grade]}")
    top = data.head(_INPUTS_LISTED)
    frame = pd.DataFrame({"Input": top.index.map(view.variable_label)}, top.index)
    sides = [top["c_low"] > 0.5, top["c_high"] < 0.5]
    frame["With the grade"] = np.select(sides, ["rises", "falls"], "unclear")
    for title, name in (("All grades", "c"), (f"Without grade {grades[0]}", "c_cases")):
        values = top[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        frame[title] = [with_interval(*row) for row in values]
    caption = (
        "The ordinal c of each input alone, with its 95% interval: above 0.5 it rises with the "
        f"grade, and below it falls. Leaving out grade {grades[0]} shows whether it also tells "
        "milder from severer cases. The strongest are listed, so they are overstated; the CSV file "
        "has all but the answers that have no order."
    )
    title, everything = (
        "Which inputs rise with severity",
        data.join(means).reset_index(names="input"),
    )
    return [Table("severity", title, caption, frame.join(means), data=everything, stacked=True)]


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.graded and view.rankings:
        blocks += map(Note, findings.warnings(view))
        blocks += [measure_table(view), confusion_table(view), *trend_tables(view)]
        blocks += [findings.subsets(view)] if len(view.rankings) > 1 else []
    return Section("How well it grades", blocks)
