"""The points score: its card, what brevity costs, and how steady its list of items is."""

from functools import partial

import pandas as pd

from osa_bridge.report import style
from osa_bridge.report.blocks import HALF, Block, Canvas, Figure, Heading, Note, Table
from osa_bridge.report.card import Card, cards
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import with_interval
from osa_bridge.results.intervals import Estimate
from osa_bridge.wording import counted, listed

_OPEN_ROWS = 12


def _items_table(view: RunView, card: Card) -> Table:
    names = {"label": "Item", "condition": "Answer", "points": "Points", "if_blank": "If blank"}
    return Table(
        "card",
        f"The score card{view.in_subset(card.subset)}",
        f"Add the points of each item whose answer fits. {card.cut} {card.file} prints it on one "
        "page, with the risk of each total.",
        card.items[list(names)].rename(columns=names),
        data=card.items[["variable", *names]],
    )


def _draw_lengths(
    rows: pd.DataFrame, asked: int, full: dict[str, Estimate], canvas: Canvas
) -> None:
    axes = canvas.add_subplot(xlabel="Most items on the card", ylabel="AUC", xticks=rows.index)
    axes.fill_between(rows.index, rows["low"], rows["high"], alpha=0.15, linewidth=0)
    axes.plot(rows["mean"], "o-", markersize=4, label="Points score")
    if asked in rows.index:
        axes.plot(asked, rows.at[asked, "mean"], "o", markersize=10, fillstyle="none", color="k")
    for label, found in full.items():
        axes.axhline(found.mean, color=style.ORANGE, linestyle="--", label=label)
    axes.legend(loc="lower right")


def _lengths(view: RunView, card: Card) -> list[Block]:
    rows = view.card_lengths(card.subset)
    if rows.empty:
        return []
    ranking = view.rankings[card.subset].index.drop(card.method)
    full = {
        f"Best full model ({view.label(method)})": view.estimate(card.subset, method, "auc")
        for method in ranking[:1]
    }
    found = {counted(items, "item"): Estimate(*row) for items, row in rows.iterrows()} | full
    data = pd.DataFrame([(name, *each[:3]) for name, each in found.items()])
    data.columns = ["model", "auc", "low", "high"]
    shown = [with_interval(*each[:3]) for each in found.values()]
    flattered = " The full model is the best of several here, which flatters it."
    return [
        Figure(
            "card lengths",
            "What brevity costs",
            "The AUC in test subjects of the best card of each length, with its 95% interval. The "
            f"ring marks this card's length.{flattered * (len(ranking) > 1)}",
            partial(_draw_lengths, rows, view.cohort.codebook.score_limits.max_items, full),
            size=(HALF, 3.2),
        ),
        Table(
            "card lengths",
            "What brevity costs, in numbers",
            "With 95% intervals.",
            pd.DataFrame({"Model": list(found), "AUC": shown}),
            data=data,
            folded=True,
        ),
    ]


def _choices(view: RunView, card: Card) -> list[Block]:
    chosen = view.rows("card_items", subset=card.subset).dropna(subset="split")
    splits = view.rows("card_lengths", subset=card.subset)["split"].nunique()
    counts = chosen["variable"].value_counts()
    counts = counts.reindex(counts.index.union(card.items["variable"], sort=False), fill_value=0)
    data = pd.DataFrame({"variable": counts.index, "splits": counts.array})
    data["on_card"] = data["variable"].isin(card.items["variable"])
    frame = pd.DataFrame(
        {
            "Item": data["variable"].map(view.short_label),
            f"Splits, of {splits}": data["splits"],
            "On the card": data["on_card"].map({True: "yes", False: ""}),
        }
    )
    table = Table(
        "card choices",
        "How often each item was chosen",
        "Each split made a card of its own from its training subjects. An item that few of them "
        "chose could as well have been another.",
        frame,
        data=data,
        folded=len(frame) > _OPEN_ROWS,
    )
    if unsteady := list(frame["Item"][data["on_card"] & (2 * data["splits"] < splits)]):
        warning = f"The list is not stable: fewer than half of the splits chose {listed(unsteady)}."
        return [Note(warning), table]
    return [table]


def blocks(view: RunView) -> list[Block]:
    if not (found := cards(view)):
        return []
    card, *others = found
    command = f"predict --method {card.method}"
    text = f"{card.performance} The command {command} gives the same answers as the card."
    if others:
        text += f" The other sets of inputs have their own: {listed(o.file for o in others)}."
    return [
        Heading("A score to add up by hand"),
        text,
        _items_table(view, card),
        *_lengths(view, card),
        *_choices(view, card),
    ]
