"""The sections of a study's report, in the order of the reader's questions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from osa_bridge.report.blocks import Exhibit, Section
from osa_bridge.report.sections import (
    checklist,
    clustering,
    comparison,
    exploration,
    final_model,
    grades,
    models,
    overview,
    participants,
    performance,
    procedure,
    risks,
    rules,
    screening,
    subgroups,
)
from osa_bridge.report.view import RunView


def numbered(sections: Sequence[Section]) -> list[Section]:
    """The sections with their tables, and their figures, numbered from 1."""
    counters: dict[str, count[int]] = defaultdict(lambda: count(1))

    def number(blocks: Sequence[Any]) -> list[Any]:
        return [
            replace(block, number=next(counters[block.kind]))
            if isinstance(block, Exhibit)
            else block
            for block in blocks
        ]

    return [
        replace(part, blocks=number(part.blocks), aside=number(part.aside)) for part in sections
    ]


def sections(view: RunView) -> list[Section]:
    first = (overview, participants, grades, screening, rules, risks, final_model)
    main = [part.section(view) for part in first]
    main += [*subgroups.sections(view), comparison.section(view), procedure.section(view)]
    if view.rankings:
        main.append(checklist.section(numbered(main)))
    appendix = [part.section(view) for part in (performance, models, exploration, clustering)]
    folded = [
        # In a run with no classifier, the appendix is all that there is to read.
        replace(part, title=f"Appendix: {part.title.lower()}", folded=bool(view.rankings))
        for part in appendix
    ]
    return numbered(main + folded)
