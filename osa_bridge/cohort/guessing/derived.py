"""Variables that come from two columns: hours of sleep, and age."""

from collections.abc import Iterator, Mapping

from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.roles import holds_days
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.strays import are_few
from osa_bridge.cohort.studyfile import ColumnSpec, Derived, Study, setting
from osa_bridge.cohort.table import DATES, Table
from osa_bridge.cohort.times import date_orders, hours_between, need_a_12_hour_clock
from osa_bridge.errors import InputError
from osa_bridge.wording import counted


def derived_variables(
    table: Table, study: Study, specs: Mapping[str, ColumnSpec]
) -> dict[str, Derived]:
    """The study file's, with their columns named as in the data; and age, if no column has it."""
    found = {}
    for name, derived in study.derived.items():
        if table.find(name):
            raise InputError(f'The derived variable "{name}" has the name of a column. Rename it.')
        where = f"at derived.{name} in the study file"
        sources = tuple(table.require(source, where) for source in derived.sources)
        rule = "hours_between" if derived.hours_between else "years_between"
        found[name] = derived.model_copy(update={rule: sources})
    ages = _ways_to_an_age(table, specs, found)
    return found | {"age": Derived(years_between=ages[0])} if len(ages) == 1 else found


def doubt_the_age(table: Table, study: Study, doubts: Mapping[str, Doubts]) -> None:
    """Ask which date to count the age to, if several could give it."""
    if ages := _ways_to_an_age(table, study.columns, study.derived):
        birth = doubts[ages[0][0]]
        answers = {
            f'For the age at "{visit}"': setting(
                "derived", "age", "years_between", to=(born, visit)
            )
            for born, visit in ages
        }
        birth.ask(
            "gives an age with any of several dates, and no column holds the age.",
            answers | {"To go without": birth.settings(role="ignore")},
        )


def settle_times(table: Table, study: Study) -> tuple[Study, list[Question]]:
    """The study with the order of its dates, if the cells show it, and the questions on times."""
    pairs = [derived.years_between for derived in study.derived.values() if derived.years_between]
    columns = [table.columns[name] for pair in pairs for name in pair]
    orders = date_orders(*columns) if columns and study.dates is None else []
    questions = [] if study.clock else list(_doubt_the_clock(table, study))[:1]
    if len(orders) > 1:
        questions.append(
            Question(
                f'Column "{columns[0].name}" holds dates such as {columns[0].texts[0]}, and the '
                "file does not show whether the day or the month comes first.",
                {f"If it is {order}": setting("dates", to=order) for order in orders},
            )
        )
    return study.model_copy(update={"dates": orders[0]}) if len(orders) == 1 else study, questions


def _ways_to_an_age(
    table: Table, specs: Mapping[str, ColumnSpec], derived: Mapping[str, Derived]
) -> list[tuple[str, str]]:
    """The date of birth with each date that may be the visit's. Empty if the age is known."""
    ages = (name for name in [*table.columns, *derived] if hints(name, "age"))
    if any(not hints(name, "another age") for name in ages) or any(
        rule.years_between for rule in derived.values()
    ):
        return []
    usable = [name for name in table.columns if specs[name].role != "ignore"]
    births = [name for name in usable if hints(name, "birth date")]
    if len(births) != 1 or table.columns[births[0]].counts.sum() == 0:
        return []
    visits = [
        name
        for name in usable
        if name not in births
        and table.columns[name].declared.unusable in (None, DATES)
        and holds_days(table.columns[name])
    ]
    visits = [name for name in visits if hints(name, "visit date")] or visits
    has_days = holds_days(table.columns[births[0]])
    return [(births[0], name) for name in visits if has_days or not table.columns[name].words]


def _doubt_the_clock(table: Table, study: Study) -> Iterator[Question]:
    for name, derived in study.derived.items():
        if not derived.hours_between:
            continue
        start, end = (table.columns[source] for source in derived.hours_between)
        rows = need_a_12_hour_clock(start, end)
        # A stated range blanks a few such rows as strays.
        if rows.any() and not (derived.range and are_few(rows.sum(), start)):
            first = rows.argmax()
            yield Question(
                f'Column "{start.name}" holds times such as {start.texts[start.positions[first]]} '
                f'in {counted(rows.sum(), "row")}, which makes "{name}" '
                f"{hours_between(start, end, 24)[first]:g} hours.",
                {
                    "If those times are in the evening": setting("clock", to=12),
                    "If they are on a 24-hour clock": setting("clock", to=24),
                },
            )
