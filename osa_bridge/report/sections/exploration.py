"""The section on exploration. Its parts are chosen by the tables that the run holds."""

from osa_bridge.report.blocks import Block, Bullets, Heading, Section
from osa_bridge.report.sections import distributions, mapper, networks, projections
from osa_bridge.report.view import RunView

PARTS = {
    "distributions": distributions.exhibits,
    "filtration": networks.exhibits,
    "mapper_nodes": mapper.exhibits,
    "loadings": projections.singular_vector_exhibits,
}


def section(view: RunView) -> Section:
    parts = {
        view.author(table): exhibits(view, subsets)
        for table, exhibits in PARTS.items()
        if (subsets := view.subsets(table))
    }
    blocks: list[Block] = []
    # A method that wrote no table still says why.
    for method in dict.fromkeys([*parts, *view.methods("exploration")]):
        fits = view.rows("fits", method=method).fillna({"notes": ""})
        notes = [f"{f.subset}: {note}" for f in fits.itertuples() for note in f.notes.splitlines()]
        if part := [*parts.get(method, []), *([Bullets(notes)] if notes else [])]:
            blocks += [Heading(view.name(method)), *part]
    return Section("Exploring the data", [*view.two_groups, *blocks] if blocks else [])
