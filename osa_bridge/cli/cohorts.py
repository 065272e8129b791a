"""`init` and `simulate`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from osa_bridge import cohort
from osa_bridge.cli import options
from osa_bridge.cli.new_files import Force, check_free


def _next_step(data: Path, study: Path) -> str:
    return "osa-bridge " + shlex.join(["run", str(data), "--study", str(study)])


def init(
    data: options.Data,
    outcome: options.Outcome = None,
    positive: options.Positive = None,
    negative: options.Negative = None,
    id: options.Id = None,
    drop: options.Drop = None,
    sheet: options.Sheet = None,
    dictionary: options.Dictionary = None,
    out: Annotated[Path, Option(help="The file to write.", metavar="FILE")] = Path("study.toml"),
    force: Force = False,
) -> None:
    """Draft a commented study file that says how each column is read."""
    check_free(out, force=force)
    draft = cohort.draft_study(
        data,
        outcome=outcome,
        positive=positive,
        negative=negative,
        id=id,
        drop=options.columns(drop),
        sheet=sheet,
        dictionary=dictionary,
    )
    out.write_text(draft, encoding="utf-8")
    echo(f"Wrote {out}. Check it, then: {_next_step(data, out)}")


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
