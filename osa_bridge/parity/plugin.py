"""The pytest plugin: it gives each test a recording of its own. See docs/comparing.md.

pytest imports this at every start, so it imports only the standard library.
"""

import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pytest

FOLDER = "r_recordings"


@dataclass
class RunningTest:
    item: "pytest.Item"
    mode: Literal["record", "check"] | None
    _has_recorded: bool = field(default=False, init=False)

    @property
    def recording(self) -> Path:
        name = self.item.nodeid.partition("::")[2]
        if not re.fullmatch(r"[a-z0-9_]{1,80}", name):
            # Two names must stay two, also where a file's name has no case.
            name = re.sub(r"\W+", "-", name, flags=re.A)[:80] + f"{zlib.crc32(name.encode()):08x}"
        return self.item.path.parent / FOLDER / self.item.path.stem / f"{name}.parquet"

    def begin_recording(self) -> bool:
        """True for the test's first assertion, which drops the answers of earlier runs."""
        is_first, self._has_recorded = not self._has_recorded, True
        return is_first

    def report(self, verdict: str) -> None:
        self.item.add_report_section("call", "comparison with R", verdict + "\n")


running: RunningTest | None = None


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("osa_bridge", "comparing with R")
    for mode, help in (
        ("record", f"Ask live R, and write its answers to {FOLDER}/ beside each test."),
        ("check", "Ask live R, and fail where its answers are no longer the recorded ones."),
    ):
        group.addoption(f"--r-{mode}", action="store_const", const=mode, dest="r_mode", help=help)


def pytest_runtest_setup(item: "pytest.Item") -> None:
    global running
    running = RunningTest(item, item.config.getoption("r_mode"))


def pytest_runtest_logfinish() -> None:
    global running
    running = None
