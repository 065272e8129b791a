"""Who a validation tested, and how they differ from the study's subjects."""

from collections.abc import Iterator

import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED
from osa_bridge.report.blocks import Table, as_text
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent
from osa_bridge.wording import listed

_LARGE_DIFFERENCE = 0.5
"""In standard deviations."""
_MORE_BLANK = 0.25
_NAMES_SHOWN = 4
_ROWS_SHOWN = 20


def flow(view: RunView) -> Table:
    included, unlabelled = view.cleaned.included, len(view.logged("no outcome"))
    seen = len(view.logged("already seen"))
    rows = {
        "In the file": len(included) + unlabelled,
        "Left out: no usable outcome": unlabelled,
        "Left out: already seen by the study": seen,
        "Left out: no risk could be given": int((~included).sum()) - seen,
        "Tested": int(included.sum()),
    }
    frame = pd.DataFrame(rows.items(), columns=["Stage", "Subjects"])
    caption = "From the rows of the file to the subjects tested. The next table has the reasons."
    return Table("participant flow", "Participant flow", caption, frame)


def differences(view: RunView) -> Iterator[str]:
    """Sentences on the inputs that differ enough to deserve a look at their unit or coding."""
    rows = view.table("case_mix").sort_values("difference", key=abs, ascending=False)
    if names := list(rows["variable"][rows["difference"].abs() > _LARGE_DIFFERENCE]):
        yield (
            f"The cohorts differ by over {_LARGE_DIFFERENCE:g} standard deviations in "
            f"{listed(names, _NAMES_SHOWN)}. Check that both recorded them alike."
        )
    if names := list(rows["variable"][rows["new_blank"] - rows["study_blank"] > _MORE_BLANK]):
        yield f"Far more answers are blank here, and imputed, in {listed(names, _NAMES_SHOWN)}."


def case_mix_table(view: RunView) -> Table:
    data = view.table("case_mix").sort_values("difference", key=abs, ascending=False, kind="stable")
    share = data["measure"] == "share"
    frame = pd.DataFrame({"Input or outcome": data["variable"].map(view.variable_label)})
    for column, title in (("study", "The study"), ("new", "This cohort")):
        frame[title] = data[column].map(as_text).mask(share, data[column][share].map(percent))
    frame["Difference"] = data["difference"]
    frame["Blank in the study"] = data["study_blank"].map(percent)
    frame["Blank here"] = data["new_blank"].map(percent)
    return Table(
        "case mix",
        "The study's subjects and these",
        "Means, or shares of those who answered, the largest difference first. The difference is "
        "in standard deviations; below 0.1 it is slight. A dash stands for a figure of fewer than "
        f"{FEWEST_DESCRIBED} subjects."
        + " The CSV file has the smaller differences too."
        * (len(data) > _ROWS_SHOWN),
        frame.head(_ROWS_SHOWN),
        data=data,
    )
