"""`init` and `simulate`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from osa_bridge import cohort
from osa_bridge.cli import options
from osa_bridge.cli.new_files import Force, check_free
from osa_bridge.wording import counted


def _next_step(data: Path, study: Path) -> str:
    return "osa-bridge " + shlex.join(["run", str(data), "--study", str(study)])


@options.shared(*(name for name in options.DESCRIBING if name != "study"))
def init(
    data: options.Data,
    out: Annotated[Path, Option(help="The file to write.", metavar="FILE")] = Path("study.toml"),
    force: Force = False,
    **given: Any,
) -> None:
    """Draft a commented study file that says how each column is read."""
    check_free(out, force=force, inputs=(data, given.get("dictionary")))
    draft = cohort.draft_study(data, **given)
    out.write_text(draft, encoding="utf-8")
    questions = sum(line.startswith(cohort.QUESTION_MARK) for line in draft.split("\n"))
    step = f"Answer the {counted(questions, 'question')} marked in it" if questions else "Check it"
    echo(f"Wrote {out}. {step}, then: {_next_step(data, out)}")
    if cohort.GRADES_MARK in draft:
        echo("The outcome may have grades. The file shows how to study them, as --grades does.")


def simulate(
    subjects: Annotated[int, Option(help="Rows before cleaning.", metavar="N")] = 200,
    seed: Annotated[int | None, Option(help="By default, the stand-in's.", min=0)] = None,
    out: Annotated[
        Path, Option(help="The CSV file; its study file goes beside it.", metavar="FILE")
    ] = Path("synthetic.csv"),
    force: Force = False,
) -> None:
    """Write a synthetic cohort shaped like the paper's, raw and untidy."""
    data, study = out.with_suffix(".csv"), out.with_suffix(".toml")
    for path in (data, study):
        check_free(path, force=force)
    raw, description = cohort.simulate(subjects, **({} if seed is None else {"seed": seed}))
    raw.to_csv(data, index=False, lineterminator="\n")
    study.write_text(description, encoding="utf-8")
    echo(f"Wrote {subjects:,} synthetic subjects. Next: {_next_step(data, study)}")
