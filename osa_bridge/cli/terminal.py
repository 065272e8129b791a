"""What a run shows in the terminal."""

import math
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from rich import box, progress
from rich.console import Console
from rich.table import Table

from osa_bridge.cli.pace import seconds_left
from osa_bridge.cohort.log import decisions
from osa_bridge.cohort.model import Cleaned
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.store import CARD, REPORT, Run
from osa_bridge.study.pipeline import Monitor
from osa_bridge.wording import counted, printable

WIDTH = 100
NAMES_SHOWN = 8
QUIET_UPDATES = 10
"""How many progress lines a log file gets, where there is no terminal to draw a bar on."""

# Without markup, a column named [bold] prints as typed.
console = Console(markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)


def print_table(title: str, frame: pd.DataFrame) -> None:
    table = Table(
        *(printable(str(name)) for name in frame.columns),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )
    for row in frame.itertuples(index=False):
        table.add_row(*("" if pd.isna(cell) else printable(str(cell)) for cell in row))
    say(title, style="bold")
    # A narrow terminal may wrap a line, but must not cut a number short.
    natural = console.measure(table, options=console.options.update_width(1_000)).maximum
    table.width = natural
    console.print(table, crop=False)


def print_log(log: pd.DataFrame) -> None:
    for about, done, reason in decisions(log, NAMES_SHOWN):
        say(f"  {about} ({done}): {reason}")


class _TerminalMonitor(Monitor):
    def __init__(self, bar: progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Fitting", visible=False)
        self._step, self._rounds = 0, 1
        self._finished_at: list[float] = []

    def started(self, cleaned: Cleaned, manifest: Manifest) -> None:
        self._rounds = manifest.settings.splits + manifest.settings.leak_free
        cohort = cleaned.cohort
        subjects, inputs = cohort.answers.shape
        mark = " (synthetic data)" if manifest.synthetic else ""
        grades = manifest.settings.grades
        classes = f"{len(grades)} grades" if grades else f"{cohort.outcome.sum():,} positive"
        say(
            f"{manifest.data_name}{mark}: {subjects:,} subjects, {classes}, {inputs:,} inputs",
            style="bold",
        )
        print_log(cleaned.log)
        in_r = manifest.settings.engine == "r"
        engine = f"R {manifest.versions['R']}" if in_r else "native"
        say(f"Engine: {engine}. Protocol: {manifest.settings.protocol}.")

    def progressed(self, done: int, total: int) -> None:
        self._finished_at.append(time.monotonic())
        # The first report is of the tasks that an earlier call finished.
        left = seconds_left(self._finished_at[1:], total - done, max(1, total // self._rounds))
        remark = f", about {math.ceil(left):,} s left" if left else ""
        text = f"{done} of {total} tasks done{remark}"
        self._bar.update(self._task, completed=done, total=total, description=text, visible=True)
        if not console.is_terminal and (step := QUIET_UPDATES * done // total) > self._step:
            self._step = step
            say(text)


@contextmanager
def monitoring() -> Iterator[Monitor]:
    bar = progress.Progress(
        progress.TextColumn("Fitting"),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=2,
    )
    try:
        with bar:
            yield _TerminalMonitor(bar)
    except KeyboardInterrupt:
        say("Stopped. The finished fits are kept: the same command resumes.")
        raise


def print_summary(run: Run) -> None:
    from osa_bridge.study.reporting import summarise

    say()
    summary = summarise(run)
    for title, frame in summary.tables.items():
        print_table(title, frame)
    unfitted = pd.concat([run.fits.query("status == 'not_estimable'"), run.failures])
    for (status, method, subset), notes in unfitted.groupby(["status", "method", "subset"])[
        "notes"
    ]:
        what = status.replace("_", " ")
        say(f"{method} on {subset}: {what} in {counted(len(notes), 'fit')}. {notes.iloc[0]}")
    if unfitted["status"].eq("failed").any():
        say("The same command tries the failed fits again and keeps the rest.")
    for title, paragraphs in summary.headline.items():
        say(f"\n{title}", style="bold")
        for paragraph in paragraphs:
            say(textwrap.fill(paragraph, WIDTH, initial_indent="  ", subsequent_indent="  "))
    if (run.folder / CARD).exists():
        say(f"Score card: {run.folder / CARD}")
    say(f"Report: {run.folder / REPORT}")
