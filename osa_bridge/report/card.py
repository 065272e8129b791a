"""The points score as a page to print. It holds all that is needed to use the score."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from osa_bridge import report
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent, share_interval, with_interval
from osa_bridge.results.store import CARD, CARD_FILES, delete, replacing
from osa_bridge.wording import counted

_PAGE_WIDTH, _PAGE_HEIGHT = 500, 710
"""In points: what fits between the margins of both A4 and Letter."""


@dataclass(frozen=True)
class Card:
    file: str
    subset: str
    method: str
    items: pd.DataFrame
    risks: pd.DataFrame
    performance: str

    @property
    def cut(self) -> str:
        flagged = self.risks["total"][self.risks["screen_positive"]]
        if len(flagged) == len(self.risks):
            return "Every total screens positive: no cut finds enough of the cases."
        return f"A total of {flagged.min()} or more screens positive."

    @property
    def type_size(self) -> float:
        """In points: the largest at which the card fits one page, reckoned in ems of that size."""
        letters = (self.items["label"] + self.items["condition"]).str.len().to_numpy()
        for size in np.arange(11, 5, -0.5):
            width = _PAGE_WIDTH / size
            lines = np.ceil(0.7 * letters / (width - 16))
            totals = np.ceil(len(self.risks) / (width // 4.5))
            if size * (45 + (1.3 * lines + 0.9).sum() + 3.4 * totals) < _PAGE_HEIGHT:
                break
        return float(size)


def _performance(view: RunView, subset: str, method: str) -> str:
    # Whole points make a cut coarse, so the splits' own cuts can say little of the printed one.
    sensitivity, specificity = map(percent, view.card_cut(subset))
    own = (
        f"In the subjects who made the card, and so flatter it, its cut finds {sensitivity} of "
        f"cases and clears {specificity} of controls."
    )
    if not (found := view.expected(subset, method)):
        return f"{own} It could not be tested."
    text = (
        f"{own} Cards made in the same way were tested on subjects kept out of their making. "
        f"Their AUC was {with_interval(*found['auc'][:3])}, and their own cuts found "
        f"{share_interval(found['screen_sensitivity'])} of cases and cleared "
        f"{share_interval(found['screen_specificity'])} of controls (95% intervals)."
    )
    if view.better_than_chance(subset, method):
        return text
    return f"{text} The study did not show this score to be better than chance."


def _files(view: RunView) -> dict[str, str]:
    """Each subset's file. `CARD` is that of the score which `predict` takes, and comes first."""
    subsets = view.settings.subsets
    chosen = view.table("card_risks").merge(
        view.rows("models", selected=True)[["subset", "method"]]
    )
    sizes = {name: len(view.cohort.codebook.subsets[name]) for name in subsets}
    first = chosen["subset"].iloc[0] if len(chosen) else max(subsets, key=sizes.__getitem__)
    files = {first: CARD}
    for number, name in enumerate(subsets, start=1):
        # A name such as "sleep/wake" is no file's.
        stem = name if re.fullmatch(r"[\w -]{1,100}", name) else f"({number})"
        files.setdefault(name, f"card-{stem}.html")
    return files


def cards(view: RunView) -> list[Card]:
    found = []
    for subset, file in _files(view).items() if len(view.table("card_risks")) else ():
        items = view.rows("card_items", subset=subset).query("split.isna()")
        if len(items):
            method, risks = view.author("card_items"), view.rows("card_risks", subset=subset)
            items = items.assign(label=items["variable"].map(view.short_label))
            performance = _performance(view, subset, method)
            found.append(Card(file, subset, method, items, risks, performance))
    return found


def _risk(value: float) -> str:
    """No risk is rounded to a certainty."""
    return "< 0.1%" if value < 0.001 else "> 99.9%" if value > 0.999 else f"{value:.1%}"


def write_cards(folder: Path, view: RunView) -> None:
    """Write `card.html`, and a card for each other subset."""
    delete(folder, *CARD_FILES)
    codebook, outcome = view.cohort.codebook, view.cohort.outcome
    for card in cards(view):
        html = report.template(CARD).render(
            card=card,
            title=view.manifest.data_name,
            inputs=view.in_subset(card.subset),
            synthetic=view.manifest.synthetic,
            outcome=f"{codebook.outcome} {'' if codebook.positive[0] in '<>' else 'is '}"
            + codebook.positive,
            subjects=counted(len(outcome), "subject"),
            cases=counted(int(outcome.sum()), "case"),
            scope=view.scope,
            date=view.manifest.created[:10],
            risk=_risk,
        )
        with replacing(folder / card.file) as scratch:
            scratch.write_text(html, encoding="utf-8")
