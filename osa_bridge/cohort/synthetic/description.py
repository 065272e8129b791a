"""The study file of a simulated cohort."""

from typing import Any

import tomlkit

from osa_bridge.cohort.studyfile import FORMAT
from osa_bridge.cohort.synthetic.faces import BITE_SCORES, MEASURES
from osa_bridge.cohort.synthetic.instruments import (
    CHILD,
    HABITS,
    HEALTH,
    IMPACT,
    PARENT,
    QUESTIONNAIRES,
    SLEEP,
)

_PREAMBLE = """\
# How the paper's study reads a cohort. For a cohort of your own, copy this file and change
# the column names and levels.
"""
_FACE = "craniofacial examination"


def _measure(label: str, form: str, cut: float, **more: Any) -> dict[str, Any]:
    return {"label": label, "questionnaire": form, "cut": cut, **more}


def _columns() -> dict[str, dict[str, Any]]:
    columns = {
        "age": _measure("age in years", HEALTH.name, 8),
        "active_days": _measure("active days last week", HEALTH.name, 5, range=[0, 7]),
        "waking_minutes": _measure("minutes awake at night", HABITS.name, 12),
        "sleep_total": _measure("number of sleep symptoms", SLEEP.name, 8, range=[0, 22]),
        # Reversed, a rating under 7 out of 10 is a score of 4 or more.
        "impact_overall": _measure(
            "poor quality of life", IMPACT.name, 4, range=[0, 10], reverse=True
        ),
    }
    for form in QUESTIONNAIRES:
        levels = [int(answer) if answer.isdigit() else answer for answer in form.answers]
        columns[f"{form.code}_[0-9]*"] = {"questionnaire": form.name, "levels": levels}
        for name, _, label, is_reversed in form.items:
            shown = {"label": f"{form.code}: {'not ' if is_reversed else ''}{label}"}
            columns[name] = shown | ({"reverse": True} if is_reversed else {})
    for name in MEASURES:
        columns[name] = {"label": name.replace("_", " "), "questionnaire": _FACE}
        if scores := BITE_SCORES.get(name):
            columns[name] |= {"type": "nominal", "levels": [*scores], "scores": [*scores.values()]}
        else:
            columns[name] |= {"type": "ordinal", "levels": [0, 1, 2]}
    return columns


def study_text() -> str:
    forms = [form.name for form in QUESTIONNAIRES]
    study = {
        "format": FORMAT,
        "outcome": "osa",
        "positive": ["mild", "moderate", "severe"],
        "id": "subject_id",
        "drop": ["clinic", "craniofacial_index"],
        "network_exclude": [CHILD.name],
        "distribution_items": [_FACE],
        "cross_table": ["overbite", "overjet"],
        "subsets": {"survey": forms, "craniofacial": [_FACE], "combined": [*forms, _FACE]},
        "latent_groups": {
            "anterior teeth coupling": {"crossed": ["overbite", "overjet"]},
            "facial proportion": {"crossed": ["midface_deficiency", "lower_face_height"]},
            PARENT.name: {"modal": [PARENT.name]},
            CHILD.name: {"modal": [CHILD.name]},
            IMPACT.name: {"modal": [f"{IMPACT.code}_[0-9]*"], "crossed": ["impact_overall"]},
        },
        "derived": {
            "sleep_hours": _measure(
                "hours of sleep", HABITS.name, 9, hours_between=["bed_time", "wake_time"]
            )
        },
        "columns": _columns(),
    }
    return f"{_PREAMBLE}\n{tomlkit.dumps(study)}"
