"""A raw synthetic cohort of any size, and the same after the real cleaning code."""

import numpy as np
import pandas as pd

from osa_bridge.cohort.clean import SYNTHETIC_PREFIX, clean
from osa_bridge.cohort.model import Cleaned
from osa_bridge.cohort.readers.limits import MAX_ROWS
from osa_bridge.cohort.studyfile import parse_study
from osa_bridge.cohort.synthetic.description import study_text
from osa_bridge.cohort.synthetic.faces import by_rank, faces
from osa_bridge.cohort.synthetic.survey import survey
from osa_bridge.errors import InputError

DEFAULT_SEED = 2

# Of every 200 subjects: how many, and whether they are patients, labelled, and mostly blank.
_STRATA = {
    67: (False, True, False),
    106: (True, True, False),
    9: (False, True, True),
    5: (True, True, True),
    13: (True, False, False),
}
_FREE_TEXT = {
    "medication_notes": ("inhaler", "nasal spray", "melatonin", "antihistamine", "iron drops"),
    "pain_notes": ("sore legs", "jaw ache", "earache", "tummy pain", "sore throat"),
    "allergy_notes": ("pollen", "dust", "cats", "peanuts", "grass"),
    "surgery_notes": ("ear tubes", "tooth removed", "tongue tie", "stitches", "arm set"),
    "parent_comments": ("tired", "snores", "restless", "coughs", "grumpy"),
}
_WHEN = ("at night", "in spring", "last year", "most weeks", "now and then", "since age 3")


def _free_text(words: tuple[str, ...], count: int, rng: np.random.Generator) -> pd.Series:
    texts = pd.Series(rng.choice(words, count)) + ", " + rng.choice(_WHEN, count)
    return (texts + " (" + rng.choice(("mother", "father", "carer"), count) + ")").where(
        rng.random(count) < 0.3
    )


def _body(age: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Measurements that were taken too seldom to use."""
    height = 85 + 5.8 * age + rng.normal(0, 6, len(age))
    bmi = 14.5 + 0.35 * age + rng.normal(0, 2, len(age))
    body = pd.DataFrame({"height": height, "weight": bmi * (height / 100) ** 2, "bmi": bmi})
    body = body.round(1).assign(gender=rng.choice(("girl", "boy"), len(age)))
    return body.where(pd.Series(rng.random(len(age)) < 0.35), axis=0)


def _as_typed(answers: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Some subjects' words were entered with capitals."""
    typist = rng.integers(4, size=len(answers))
    words = answers.select_dtypes("str")
    typed = {
        name: column.mask(typist == 0, column.str.title()).mask(typist == 1, column.str.upper())
        for name, column in words.items()
    }
    return answers.convert_dtypes().assign(**typed)


def simulate(subjects: int = 200, seed: int = DEFAULT_SEED) -> tuple[pd.DataFrame, str]:
    """A synthetic cohort as a clinic would export it, and the text of its study file.

    Parameters
    ----------
    subjects : int
        The rows before cleaning, up to 200,000.
    seed : int
        The source of every draw. The defaults give the stand-in.
    """
    if not 1 <= subjects <= MAX_ROWS:
        raise InputError(f"--subjects must be between 1 and {MAX_ROWS:,}, not {subjects}.")
    rng = np.random.default_rng(seed)
    stratum = by_rank(rng.random(subjects), tuple(_STRATA))
    patient, labelled, sparse = np.array(list(_STRATA.values()))[stratum].T
    age = np.clip(rng.normal(9, 3, subjects), 2, 17).round(1)
    severity = rng.choice(("mild", "moderate", "severe"), subjects, p=(0.5, 0.3, 0.2))
    visits = np.datetime64("2018-01-01") + rng.integers(700, size=subjects)
    registry = pd.DataFrame(
        {
            "subject_id": [f"{SYNTHETIC_PREFIX}{number + 1:03}" for number in range(subjects)],
            "clinic": rng.choice(("north", "south"), subjects),
            "visit_date": visits.astype(str),
            "osa": pd.Series(np.where(patient, severity, "no")).where(labelled),
            "age": age,
        }
    )
    body = _body(age, rng)
    answers, burden = survey(patient, sparse, age, rng)
    parts = [
        registry,
        body,
        _as_typed(answers, rng),
        pd.DataFrame(
            {name: _free_text(words, subjects, rng) for name, words in _FREE_TEXT.items()}
        ),
        faces(patient, labelled, sparse, rng),
    ]
    raw = pd.concat(parts, axis=1)
    illness = burden + 0.15 * raw["craniofacial_index"] + rng.normal(0, 0.5, subjects)
    patients = illness[patient & labelled].sort_values().index
    # The grades' names happen to sort from mild to severe.
    raw.loc[patients, "osa"] = np.sort(severity[patient & labelled])
    return raw, study_text()


def synthetic_cohort(subjects: int = 200, seed: int = DEFAULT_SEED) -> Cleaned:
    """What `load_cohort` makes of `simulate`'s cohort and study file.

    Parameters
    ----------
    subjects, seed : int
        As for `simulate`.
    """
    raw, text = simulate(subjects, seed)
    return clean(raw, parse_study(text, "The simulated cohort's study file"))
