"""The model that the run hands over: how it was chosen, its equation and what it relies on."""

from functools import partial

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import RARE_ANSWERS
from osa_bridge.report import findings, style
from osa_bridge.report.blocks import HALF, Block, Canvas, Figure, Note, Section, Table, as_text
from osa_bridge.report.sections import card
from osa_bridge.report.sections.models import draw_ranges
from osa_bridge.report.view import RunView
from osa_bridge.wording import counted, listed

_INPUTS_DRAWN = 12
_TERMS_WRITTEN_OUT = 10
_OPEN_TERMS = 25


def _selections(view: RunView) -> list[str]:
    if view.candidates == 1 or view.headline is None or view.settings.primary:
        return []
    choices = [
        f"{view.label(method)}{view.in_subset(subset)} in {count}"
        for (subset, method), count in view.selections.items()
    ]
    return [
        "Each split chose a model from its training subjects alone, and the figures above are how "
        f"those choices did on its test subjects. Of {counted(view.settings.splits, 'split')}, the "
        f"choice was {listed(choices)}. The final model was chosen in the same way, and fitted to "
        "all subjects. The commands predict and validate use it."
    ]


def _input_of(view: RunView, term: str) -> str:
    answers = (name for name in view.variables if term.startswith(f"{name} = "))
    return term if term in view.variables else max(answers, key=len, default=term)


def _ratio(value: float) -> str:
    """Three digits, and more near 1, where an input in small units has its odds ratio."""
    if pd.isna(value):
        return as_text(value)
    return f"{value:.4f}" if abs(value - 1) < 0.01 else f"{value:#.3g}".rstrip(".")


def equation(view: RunView, subset: str, method: str) -> list[Block]:
    data = view.rows("coefficients", subset=subset, method=method)
    data = data[["term", "estimate", "odds_ratio", "fitted_odds_ratio", "low", "high"]]
    # The intercept is the one term with no odds ratio.
    matters = data["estimate"].ne(0) | data["odds_ratio"].isna()
    inputs = data["term"].map(partial(_input_of, view))
    used = data[inputs.isin(inputs[matters])]
    frame = pd.DataFrame(
        {
            "Term": [
                view.variable_label(name) + term.removeprefix(name)
                for name, term in zip(inputs[used.index], used["term"], strict=True)
            ],
            "Coefficient": used["estimate"].map("{:.6g}".format),
            "Odds ratio": used["odds_ratio"].map(_ratio),
        }
    )
    caption = (
        "The odds ratio is for one more unit of the input, or for that answer against the one that "
        "adds nothing, with the other inputs held alike. It shows no cause. Calibration has "
        "rescaled the coefficients"
    )
    if used["low"].notna().any():
        fitted = used[["fitted_odds_ratio", "low", "high"]].dropna().map(_ratio)
        frame["Before calibration (95% interval)"] = fitted.agg(
            lambda row: "{} ({} to {})".format(*row), axis="columns"
        )
        caption += ", so the intervals are for the odds ratios before it."
    else:
        caption += ". No interval would be valid: that needs a plain regression with a defined "
        caption += "estimate, on independent subjects with few blanks."
    if dropped := len(data) - len(used):
        caption += f" Not listed: {counted(dropped, 'term')} with a coefficient of 0."

    (_, intercept), *terms = used[["term", "estimate"]].to_numpy()
    total = "the intercept plus each coefficient times its term"
    if len(terms) <= _TERMS_WRITTEN_OUT:
        added = (
            f"{'-' if b < 0 else '+'} {abs(b):.6g} \N{MULTIPLICATION SIGN} [{x}]" for x, b in terms
        )
        total = " ".join([f"{intercept:.6g}", *added])
    rare = "A rare answer is any that the study saw but is not listed. "
    rare *= bool(used["term"].str.endswith(f" = {RARE_ANSWERS}").any())
    blocks: list[Block] = [
        f"For a subject with no blanks, {view.name_in_sentence(method)} gives a risk of "
        f"1 / (1 + exp(-s)), where s is {total}. A term that names an answer is 1 if that answer "
        f"was given, and 0 if not. {rare}The risk is stated {view.scope}."
    ]
    if not view.rows("models", subset=subset, method=method)["defined"].all():
        blocks.append(
            Note(
                "These coefficients are not defined by the data: other values would fit as well. "
                "Do not publish them. Use fewer inputs, or a penalised method."
            )
        )
    title = f"The equation of {view.name_in_sentence(method)}{view.in_subset(subset)}"
    folded = len(frame) > _OPEN_TERMS
    return [*blocks, Table("equation", title, caption, frame, data=data, folded=folded)]


def _equations(view: RunView, subset: str, method: str) -> list[Block]:
    written = set(view.rows("coefficients", subset=subset)["method"])
    if method in written:
        return equation(view, subset, method)
    models = view.rows("models", subset=subset)
    models = models[models["method"].isin(written)]
    if models.empty:
        return []
    best = models.sort_values(["defined", "held_out_auc"], ascending=False)["method"].iloc[0]
    options = f"--method {best}" + (f" --subset {subset}" if len(view.rankings) > 1 else "")
    advice = (
        f"The chosen model has no equation. The best that has one is below. To use it, give "
        f"predict {options}. Its own results are under Comparing the methods."
    )
    return [advice, *equation(view, subset, best)]


def _draw_reliance(rows: pd.DataFrame, measure: str, canvas: Canvas) -> None:
    axes = canvas.subplots()
    draw_ranges(axes, rows, [style.wrap(label, 26) for label in rows["label"]])
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(f"Fall in {measure}")


def reliance(view: RunView) -> list[Block]:
    if (rows := view.table("reliance")).empty:
        return []
    falls = rows.pivot(index="split", columns="variable", values="value")[rows["variable"].unique()]
    data = falls.agg(["mean", "min", "max"]).T
    data["mean"] = np.average(falls, axis=0, weights=view.split_weights[falls.index])
    data = data.sort_values("mean", ascending=False, kind="stable").reset_index()
    data["label"] = data["variable"].map(view.short_label)
    top, measure = data.head(_INPUTS_DRAWN), "mean AUC" if view.graded else "AUC"
    names = {"label": "Input", "mean": "Mean fall", "min": "Least", "max": "Most"}
    return [
        Figure(
            "reliance",
            "What the model relies on",
            f"How far the {measure} in test subjects falls when one input is shuffled. Dots are "
            "means over the splits, and lines their range. Inputs that say the same thing hide "
            "each other.",
            partial(_draw_reliance, top, measure),
            size=(HALF, 0.8 + 0.3 * len(top)),
        ),
        Table(
            "reliance",
            "What the model relies on, for every input",
            "The numbers behind the figure.",
            data[list(names)].rename(columns=names),
            data=data,
            digits=3,
            folded=True,
        ),
    ]


def section(view: RunView) -> Section:
    blocks: list[Block] = []
    if view.choice and view.rankings:
        blocks += [" ".join(findings.model(view)), *_selections(view)]
        blocks += [*reliance(view), *_equations(view, *view.choice)]
    return Section("The model", blocks + card.blocks(view))
