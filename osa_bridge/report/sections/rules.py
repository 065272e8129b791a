"""The instruments that are in use already, and what a model would save beside them."""

import pandas as pd

from osa_bridge.report.blocks import Block, Note, Section, Table, as_text
from osa_bridge.report.card import cards
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent, share_interval, spans, with_interval
from osa_bridge.results.intervals import Estimate
from osa_bridge.results.predictions import SELECTED, Fit
from osa_bridge.wording import counted, listed


def _definition(view: RunView, name: str) -> str:
    rule = view.cohort.codebook.rules[name]
    items = counted(len(rule.items), "item")
    if all(item.scores for item in rule.items):
        scores = [score for item in rule.items for score in item.scores]
        items += f" (each {min(scores):g} to {max(scores):g})"
    return f"{rule.combine} of {items} {rule.sign} {rule.cut:g}"


def rules_table(view: RunView) -> Table:
    shown, rows = [], []
    for name in view.rules:
        found = {m: view.estimate(None, name, m) for m in ("sensitivity", "specificity", "auc")}
        *rates, auc = found.values()
        cells = [*map(share_interval, rates), with_interval(*auc[:3])]
        shown.append([name, _definition(view, name), *cells])
        rows.append({"rule": name} | spans(found))
    return Table(
        "rules",
        "The existing instruments, as they stand",
        "On the models' test subjects, with 95% intervals. Only answered items count, and a "
        "subject who answered none is not flagged. The AUC is that of the total.",
        pd.DataFrame(shown, columns=["Rule", "Positive if", "Sensitivity", "Specificity", "AUC"]),
        data=pd.DataFrame(rows),
    )


def _verdict(saved: Estimate) -> str:
    return "refers fewer" if saved.low > 0 else "refers more" if saved.high < 0 else "no clear gap"


def _referrals_table(view: RunView) -> Table:
    shown, rows = [], []
    for name in view.rules:
        sensitivity = view.estimate(None, name, "sensitivity").mean
        for label, fit in _models(view).items():
            by_rule, saved = view.against_rule(name, *fit)
            cells = [as_text(by_rule, 1), with_interval(*saved[:3], digits=1), _verdict(saved)]
            shown.append([name, percent(sensitivity), label, *cells])
            about = {"rule": name, "sensitivity": sensitivity, "subset": fit[0], "method": fit[1]}
            rows.append(about | {"referred_by_rule": by_rule} | spans({"saved": saved}))
    names = ["Rule", "Cases found", "Model", "The rule refers", "The model saves", "Verdict"]
    return Table(
        "referrals saved",
        "Referrals per 100 people, to find as many cases as the rule",
        "Both are scored on the same subjects, with the model's cut moved to the rule's "
        f"sensitivity. The interval is 95%, and the figures hold {view.scope}.",
        pd.DataFrame(shown, columns=names),
        data=pd.DataFrame(rows),
    )


def _models(view: RunView) -> dict[str, Fit]:
    """The study's model, and the card if there is one. None is picked for beating a rule."""
    fit = view.featured
    models = {"The model" if fit == SELECTED else view.name(fit[1]): fit}
    for card in cards(view)[:1]:
        if (card.subset, card.method) in view.tested_fits:
            models[view.name(card.method)] = card.subset, card.method
    return models


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.rules:
        blocks += [rules_table(view), *([_referrals_table(view)] if view.rankings else [])]
    stated = (name for name, info in view.manifest.methods.items() if info.kind == "rule")
    if absent := [name for name in stated if name not in view.rules]:
        blocks.append(
            Note(f"Not scored, as this cohort lacks some of the items: {listed(absent)}.")
        )
    return Section("Against the existing instruments", blocks)
