"""A validation's page and terminal summary: the findings, and the order of the sections."""

from collections.abc import Iterator

from osa_bridge.report import findings
from osa_bridge.report.blocks import Block, Bullets, Heading, Note, Section, Table
from osa_bridge.report.outline import numbered
from osa_bridge.report.sections import cohorts, grades, rules, subgroups, validated
from osa_bridge.report.sections.curves import calibration_figure, decision_figure, roc_figure
from osa_bridge.report.sections.participants import characteristics, cleaning
from osa_bridge.report.sections.procedure import record_table
from osa_bridge.report.sections.validated import ValidationView
from osa_bridge.report.summary import rule_tables
from osa_bridge.report.wording import percent, stated
from osa_bridge.results.measures import at_cut
from osa_bridge.wording import counted

ENOUGH_OF_A_CLASS = 100
"""The usual least number of cases, and of controls, for a validation."""

_HOW = (
    "The model and its screening cut were applied as the study stored them, and blanks were "
    "handled as in the study. Nothing was fitted to this cohort, apart from the recalibration "
    "that is shown for comparison. Intervals are DeLong's for the AUC, Wilson's for shares and "
    "for observed over expected, and normal for the rest; all are widened where rows repeat a "
    "subject. The smooth curve is a logistic regression on a restricted cubic spline of the log "
    "odds. This is research output, not a diagnosis."
)


def _screening(view: ValidationView) -> Iterator[str]:
    aim = view.settings.sensitivity
    for cut in view.cuts:
        if 0 < view.share(cut) < 1:
            falls_short = view.screening(*view.model, cut).sensitivity.high < aim
            shortfall = f" That falls short of the {stated(aim)} aimed at." * falls_short
            yield findings.screening(view, cut) + shortfall


def _risks(view: ValidationView) -> Iterator[str]:
    for cut in view.cuts:
        ratio = view.estimate(*view.model, at_cut("observed_expected", cut)).mean
        yield (
            f"The risks{f' of {view.reaching(cut)}' if cut else ''} "
            f"{findings.calibration(view, cut)}. There were {ratio:.2f} times as many cases as "
            "predicted."
        )
    if not view.graded:
        given = view.settings.prevalence
        share = f"a prevalence of {stated(given)}" if given else "the study's share of cases"
        yield f"The risks were stated for {share}; here, {percent(view.share())} are cases."


def _cautions(view: ValidationView) -> Iterator[str]:
    if seen := len(view.logged("already seen")):
        yield f"Left out {counted(seen, 'row')} that the study had already seen."
    if unscored := (~view.cleaned.included).sum() - seen:
        yield f"Left out {counted(unscored, 'row')} that could be given no risk."
    suspects = view.logged("suspect").query("target == 'subject'")["reason"].value_counts()
    for reason, rows in suspects.items():
        yield f"Check {counted(rows, 'row')}: {reason}."
    if (
        fewest := view.cohort.groups.groupby(view.cohort.outcome).nunique().min()
    ) < ENOUGH_OF_A_CLASS:
        yield (
            f"The smallest class has {counted(fewest, 'subject')}. A validation wants about "
            f"{ENOUGH_OF_A_CLASS} of each, so go by the intervals."
        )
    yield from cohorts.differences(view)


def _warnings(view: ValidationView) -> Iterator[str]:
    if view.development.synthetic:
        yield "The model was fitted to synthetic data."
    if not view.better_than_chance(*view.model):
        yield "This cohort did not show the model to be better than chance."


def headline(view: ValidationView) -> dict[str, list[str]]:
    """The answer to each of the reader's first questions, in paragraphs."""
    study = view.development
    graded = [findings.grading(view)] if view.graded and view.share(view.cuts[-1]) else []
    return {
        "What was tested": [
            f"The model of {study.data_name} ({study.subjects:,} subjects), unchanged, on "
            f"{len(view.cohort.outcome):,} new subjects of {view.manifest.data_name}: "
            f"{view.class_sizes}.",
            study.model,
        ],
        "How well it screened here (with 95% intervals)": [
            *_screening(view),
            findings.discrimination(view),
            *graded,
        ],
        "Whether the risks can be believed": list(_risks(view)),
    }


def _overview(view: ValidationView) -> Section:
    blocks: list[Block] = [*map(Note, _warnings(view))]
    for question, answers in headline(view).items():
        blocks += [Heading(question), *answers]
    if cautions := list(_cautions(view)):
        blocks += [Heading("What to keep in mind"), Bullets(cautions)]
    return Section("At a glance", blocks, [validated.result_table(view, None)])


def sections(view: ValidationView) -> list[Section]:
    fit, screening, risks = view.model, list[Block](), list[Block]()
    for cut in view.cuts:
        heading = [Heading(f"Screening for {view.reaching(cut)}")] if cut else []
        if not 0 < view.share(cut) < 1:
            screening += [*heading, "Every subject is on one side of this step between grades."]
            continue
        screening += [*heading, *([validated.result_table(view, cut)] if cut else [])]
        screening += [validated.two_by_two(view, cut), roc_figure(view, fit, cut)]
        screening += [decision_figure(view, fit, cut)]
        risks += [calibration_figure(view, fit, cut), validated.recalibration_table(view, cut)]
    by_group = subgroups.blocks(view, fit, list(view.settings.by), "The subgroups side by side")
    return numbered(
        [
            _overview(view),
            Section("How well it grades", [grades.confusion_table(view)] if view.graded else []),
            Section("How well screening works", screening),
            rules.section(view),
            Section("Whether the risks can be believed", risks),
            Section("Subgroups", by_group),
            Section("How the two cohorts differ", [cohorts.case_mix_table(view)]),
            Section("Who was tested", [cohorts.flow(view), cleaning(view), characteristics(view)]),
            Section("What was done", [_HOW, record_table(view)]),
        ]
    )


def summary(view: ValidationView) -> tuple[list[Table], dict[str, list[str]]]:
    """The terminal's tables, whose cells are all text, and its paragraphs."""
    cautions = [*_warnings(view), *_cautions(view)]
    paragraphs = headline(view) | ({"What to keep in mind": cautions} if cautions else {})
    return [validated.result_table(view, None), *rule_tables(view)], paragraphs
