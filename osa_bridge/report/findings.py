"""A study's main findings as sentences, for the first screen, the sections and the terminal."""

from collections.abc import Iterator

import pandas as pd

from osa_bridge.report.view import NO_BETTER, RunView
from osa_bridge.report.wording import percent, risk, share_interval, stated, with_interval
from osa_bridge.results.intervals import ALPHA
from osa_bridge.results.manifest import CONFIDENCE
from osa_bridge.results.measures import at_cut
from osa_bridge.wording import counted, listed

_NAMES_SHOWN = 3
_NEAR_ONE = (0.75, 1.33)
"""A calibration slope, or a ratio of observed to expected cases, that does little harm."""


def _chance(view: RunView) -> str:
    """A warning if the result cannot be told from guessing, else nothing."""
    verdict = view.against_chance(*view.featured)
    if verdict == NO_BETTER:
        return f"The model was {verdict} in this study. Do not use it to screen."
    return verdict and f"This result {verdict}."


def discrimination(view: RunView) -> str:
    found = view.estimate(*view.featured, view.lead)
    event = (
        "it puts two subjects of different grades in the right order"
        if view.graded
        else "a case gets a higher risk than a control"
    )
    text = (
        f"The {view.lead_name} was {with_interval(*found[:3])}: the chance that {event}, where 0.5 "
        "is a coin toss."
    )
    narrowest = view.interval_of_subjects(*view.featured)
    if view.few_test_sets and found.high - found.low > 1.25 * (narrowest.high - narrowest.low):
        advice = "" if view.settings.split_by else " Run again with --splits 10."
        text += f" The interval is wide because there were only {view.few_test_sets}.{advice}"
    return text


def _useless_cuts(view: RunView) -> Iterator[str]:
    """A warning for each cut at which the run's own model clears nobody."""
    for cut in view.cuts:
        if view.clears_nobody(*view.model, cut):
            which = f" for {view.reaching(cut)}" if cut else ""
            yield (
                f"The final model's cut{which} flags every subject that it was fitted to, so it "
                "screens nobody out. Try a lower --sensitivity, or another method."
            )


def warnings(view: RunView) -> list[str]:
    """Whatever makes the model unfit to screen with."""
    return [*filter(None, [_chance(view)]), *_useless_cuts(view)]


def screening(view: RunView, cut: str | None) -> str:
    point = view.screening(*view.featured, cut)
    cases, controls = ("them", "the others") if cut else ("cases", "controls")
    whose = f"For {view.reaching(cut)}, the" if cut else "The"
    one_cut = not point.tuned or view.manifest.command == "validate"
    which = "It" if one_cut else "In testing, such cuts"
    text = (
        f"{whose} cut is a risk of {risk(view.threshold(cut))}. {which} found "
        f"{share_interval(point.sensitivity)} of {cases} and cleared "
        f"{share_interval(point.specificity)} of {controls}."
    )
    if one_sided := view.one_sided(*view.featured, cut):
        text += f" That {one_sided}."
    splits = len(view.test_set(*view.featured).each_split)
    if splits > 1 and (useless := view.splits_clearing_nobody(*view.featured, cut)):
        text += f" In {useless} of the {splits} test sets, the cut flagged everyone."
    return text


def promise(view: RunView) -> str:
    """What the cut was set to do."""
    wanted = stated(view.settings.sensitivity)
    if not view.screening(*view.featured).tuned:
        return "No screening cut was chosen: this protocol cuts at one half in the sample."
    if not view.recipe:
        return f"The cut was set to find {wanted} of the training cases, and may find fewer."
    promised = dict(zip(view.cuts, view.recipe["promised"], strict=True))
    sure = f"with {CONFIDENCE:.0%} confidence"
    short = [
        percent(share) + (f" for {view.reaching(cut)}" if cut else "")
        for cut, share in promised.items()
        if share < view.settings.sensitivity
    ]
    if short:
        return (
            f"There are too few cases to promise a sensitivity of {wanted}: {sure}, the cut "
            f"reaches {listed(short)}."
        )
    the_cut = "Each cut" if view.graded else "The cut"
    return f"{the_cut} is set to find at least {wanted} of new cases, {sure}."


def price(view: RunView) -> str:
    """What the cut's safety margin cost in specificity. Nothing if it had none."""
    point, wanted = view.screening(*view.featured), view.settings.sensitivity
    exact = view.specificity_at(*view.featured, wanted)
    if not view.recipe or point.sensitivity.mean <= wanted or exact <= point.specificity.mean:
        return ""
    return (
        f"That caution has a price: a cut placed in hindsight to find {stated(wanted)} would "
        f"have cleared {percent(exact)}."
    )


def calibration(view: RunView, cut: str | None, group: str | None = None) -> str:
    """Whether the risks matched what happened, in a few words that follow "The risks"."""
    slope, ratio = (
        view.estimate(*view.featured, at_cut(metric, cut), group)
        for metric in ("calibration_slope", "observed_expected")
    )
    low, high = _NEAR_ONE
    faults = {
        "too extreme": (slope.high < 1, slope),
        "too cautious": (slope.low > 1, slope),
        "too high on average": (ratio.high < 1, ratio),
        "too low on average": (ratio.low > 1, ratio),
    }
    clear = {fault: found.mean for fault, (is_clear, found) in faults.items() if is_clear}
    if harmful := [fault for fault, value in clear.items() if not low <= value <= high]:
        return f"were {listed(harmful)}"
    if pd.isna(slope.mean):
        return "could not be checked, as they were nearly all alike or parted the groups entirely"
    if all(low <= each.low and each.high <= high for each in (slope, ratio)):
        return "were close to what happened"
    if clear:
        return f"were somewhat {listed(clear)}"
    return "showed no clear fault, but the study cannot rule one out"


def risks(view: RunView) -> Iterator[str]:
    if not view.calibrated:
        yield "This run did not calibrate its risks."
    site = view.settings.split_by
    verdicts: dict[str, list[str]] = {}
    for cut in view.cuts:
        verdicts.setdefault(calibration(view, cut), []).append(view.reaching(cut) if cut else "")
    for verdict, cuts in verdicts.items():
        which = f" of {listed(cuts)}" if len(verdicts) > 1 else ""
        the = "Over the held-out groups, the" if site else "The"
        yield f"{the} risks{which} {verdict}."
    held_out = view.subgroups.index[view.subgroups["column"] == site]
    astray = sum(
        any(calibration(view, cut, group).startswith("were too") for cut in view.cuts)
        for group in held_out
    )
    if astray:
        yield f"In {astray} of the {len(held_out)} they were clearly off: validate before use."
    yield f"They are stated {view.scope}."


def sites(view: RunView) -> str:
    if not view.settings.split_by:
        return ""
    text = f"Each value of {view.settings.split_by} was held out in turn, and counts by its size."
    spread = view.spread(*view.featured)
    ratio = at_cut("observed_expected", view.cuts[0])
    if view.lead not in spread.index or spread.loc[[view.lead, ratio], "sites"].min() < 2:
        return text
    lead, cases = (
        "{lowest:.2f} to {highest:.2f}".format(**spread.loc[metric])
        for metric in (view.lead, ratio)
    )
    return (
        f"{text} The {view.lead_name} ran from {lead}, and there were {cases} times as many cases "
        "as predicted."
    )


def _lead_over_rivals(view: RunView, rivals: pd.DataFrame) -> str:
    if rivals["splits"].max() < 2:
        return "One split cannot tell the methods apart."
    close = rivals.index[~(rivals["p"] < ALPHA)]
    if close.empty:
        return "It was clearly ahead of the other methods that finished."
    if len(close) == len(rivals) > 1:
        return "Its lead over each of the other methods could be chance."
    if len(close) > _NAMES_SHOWN:
        return f"Its lead over {len(close)} of the {len(rivals)} other methods could be chance."
    return f"Its lead over {listed(map(view.name_in_sentence, close))} could be chance."


def model(view: RunView) -> Iterator[str]:
    """Which model the figures are about, and how it was chosen."""
    subset, method = view.model
    name = view.name_in_sentence(method) + view.in_subset(subset)
    if view.candidates == 1:
        yield f"The model is {name}."
    elif view.headline is None:
        yield (
            f"These figures are those of {name}. It did best on these same test subjects, so "
            "expect less of it on new ones."
        )
        ranking = view.rankings[subset]
        if len(rivals := ranking[ranking["splits"] == ranking["splits"].max()].iloc[1:]):
            yield _lead_over_rivals(view, rivals)
    elif view.settings.primary:
        yield f"The model is {name}, as --primary fixed. If results guided that, expect less."
    else:
        yield f"The run chose {name}."
        yield "The choosing was tested too, so it does not flatter the figures."
    if view.headline is not None and view.choice is None:
        yield "No model could be fitted to all subjects, so there is none to use."


def baseline(view: RunView) -> str:
    """Whether anything beat the plain model. Nothing if there was no such contest."""
    if not view.baseline or (rows := view.against_baseline(view.baseline)).empty:
        return ""
    plain = view.name_in_sentence(view.baseline)
    if rows["p"].isna().all():
        return f"There were too few splits to test whether anything beats {plain}."
    better = rows.loc[rows["better"], "method"].unique()
    text = f"Nothing clearly beat {plain}"
    if len(better):
        text = f"{listed(map(view.label, better), _NAMES_SHOWN)} clearly beat {plain}"
    if not view.rows("fits", method=view.baseline)["defined"].all():
        text += ", which itself had no defined estimate in some fits"
    return f"{text}."


def subsets(view: RunView) -> str:
    """Which set of inputs did best, where there are several."""
    best, *others = (ranking := view.subset_ranking).index
    text = (
        f"The {best} inputs {'graded' if view.graded else 'screened'} best, with an "
        f"{view.lead_name} of {ranking.at[best, 'mean']:.2f}."
    )
    for verdict, clear in (("was clear", True), ("could be chance", False)):
        if names := [name for name in others if (ranking.at[name, "p"] < ALPHA) == clear]:
            scores = (f"{name} ({ranking.at[name, 'mean']:.2f})" for name in names)
            text += f" Their lead over {listed(scores)} {verdict}."
    return text


def sample_size(view: RunView) -> str:
    variables = view.cohort.subset(view.model[0]).variables
    size = view.sample_size(sum(len(v.levels) - 1 if v.kind == "nominal" else 1 for v in variables))
    auc = f"an {'assumed ' * size.assumed}AUC of {size.auc:.2f}"
    auc += f" for {view.reaching(size.cut)}" if size.cut else ""
    distinct = " distinct ones" if size.subjects < len(view.cohort.outcome) else ""
    return (
        f"The cohort is {'large enough' if size.enough else 'too small'} by Riley's criteria: with "
        f"{counted(len(variables), 'input')} and {auc}, a regression needs {size.needed:,} "
        f"subjects, and there are {size.subjects:,}{distinct}."
    )


def grading(view: RunView) -> str:
    lowest, *_, highest = view.settings.grades
    kappa, missed = (view.estimate(*view.featured, m) for m in ("kappa", "top_called_lowest"))
    return (
        f"Of the subjects whose grade was {highest}, {share_interval(missed)} were called "
        f"{lowest}. Weighted kappa was {with_interval(*kappa[:3])}."
    )


def headline(view: RunView) -> dict[str, list[str]]:
    """The answer to each of the reader's first questions, in paragraphs."""
    if view.graded:
        cuts = [screening(view, cut) for cut in view.cuts]
        works = [f"{discrimination(view)} {grading(view)}", *cuts, promise(view)]
    else:
        works = [f"{screening(view, None)} {promise(view)} {price(view)}", discrimination(view)]
    answers = {
        "How it did on unseen subjects, with 95% intervals": [*works, sites(view)],
        "Whether the risks can be believed": [" ".join(risks(view))],
        "Which model": [" ".join([*model(view), baseline(view)])],
    }
    return {title: [text.strip() for text in texts if text] for title, texts in answers.items()}
