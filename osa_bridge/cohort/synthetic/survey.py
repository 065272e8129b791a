"""Questionnaire answers, driven by each child's burden of symptoms."""

import numpy as np
import pandas as pd

from osa_bridge.cohort.synthetic.instruments import (
    CHILD,
    HABITS,
    HEALTH,
    IMPACT,
    QUESTIONNAIRES,
    SLEEP,
    Questionnaire,
)

_PATIENT_BURDEN = 1.7
_SCATTERED_BLANKS = 0.02
_SKIPPED_FORMS = 0.02
_YOUNGEST_READER = 5
# The items' properties belong to the questionnaires, so they do not vary with a cohort's seed.
_ITEM_SEED = 0


def _answers(
    form: Questionnaire,
    burden: np.ndarray,
    spread: np.ndarray,
    traits: dict[str, np.ndarray],
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    properties = np.random.default_rng([_ITEM_SEED, QUESTIONNAIRES.index(form)])
    manner = rng.normal(size=len(burden))
    columns = {}
    for name, domain, _, is_reversed in form.items:
        link = form.link * properties.uniform(0.3, 1.4) * (1.4 if domain == "breathing" else 1)
        rarity = properties.normal(0, 0.25)
        trait = traits.setdefault(domain, rng.normal(size=len(burden)))
        own = 0.4 * manner + 0.55 * trait + 0.65 * rng.normal(size=len(burden))
        level = np.searchsorted(form.steps, link * (burden - 0.5) + spread * own - rarity)
        columns[name] = np.array(form.answers[::-1] if is_reversed else form.answers)[level]
    return columns


def _clock(hours: np.ndarray) -> list[str]:
    minutes = (np.round(hours * 4) * 15).astype(int)
    return [f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in minutes]


def _forms(
    patient: np.ndarray, age: np.ndarray, rng: np.random.Generator
) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    def noise(scale: float) -> np.ndarray:
        return rng.normal(0, scale, len(age))

    spread = np.where(patient, 1.1, 0.9)
    burden = _PATIENT_BURDEN * patient + spread * noise(0.9)
    traits: dict[str, np.ndarray] = {}
    forms = {q.code: pd.DataFrame(_answers(q, burden, spread, traits, rng)) for q in QUESTIONNAIRES}

    bedtime = 19.4 + 0.16 * age + noise(0.5)
    forms[HEALTH.code]["active_days"] = np.clip(4.8 - 0.3 * burden + noise(1.7), 0, 7).round()
    forms[HABITS.code] = forms[HABITS.code].assign(
        bed_time=_clock(bedtime),
        wake_time=_clock(bedtime + 11 - 0.17 * age - 0.1 * burden + noise(0.6)),
        waking_minutes=np.exp(1.9 + 0.2 * burden + noise(0.8)).round(),
    )
    forms[SLEEP.code]["sleep_total"] = forms[SLEEP.code].eq("yes").sum(axis=1)
    forms[IMPACT.code]["impact_overall"] = np.clip(8.2 - 0.8 * burden + noise(1.4), 0, 10).round()
    return forms, burden


def survey(
    patient: np.ndarray, sparse: np.ndarray, age: np.ndarray, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """The six questionnaires, with blanks both scattered and by whole form, and each burden."""
    forms, burden = _forms(patient, age, rng)
    # An analysed subject skips at most one form, besides being too young for the child's.
    skipped = rng.integers(round(1 / _SKIPPED_FORMS), size=len(age))
    for number, (code, form) in enumerate(forms.items()):
        absent = (skipped == number) | (sparse & (code != HEALTH.code))
        if code == CHILD.code:
            absent |= age < _YOUNGEST_READER
        forms[code] = form.mask(absent[:, None] | (rng.random(form.shape) < _SCATTERED_BLANKS))
    return pd.concat(forms.values(), axis=1), burden
