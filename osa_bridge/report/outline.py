"""The sections of a study's report, in order."""

from osa_bridge.report.blocks import Section
from osa_bridge.report.sections import (
    clinical,
    clustering,
    comparison,
    exploration,
    models,
    overview,
    participants,
    performance,
    procedure,
)
from osa_bridge.report.view import RunView


def sections(view: RunView) -> list[Section]:
    first = (overview, participants, exploration, models, performance)
    return [part.section(view) for part in (*first, clustering, comparison, clinical, procedure)]
