"""R's answers in a Parquet file, so that a port can be checked where there is no R."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from numpy.typing import NDArray
from pydantic import BaseModel

from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.parity import plugin
from osa_bridge.parity.rules import LOOKS
from osa_bridge.r.values import Value
from osa_bridge.results.store import replacing
from osa_bridge.wording import suggestion

STAND_IN_ANSWERS = Path(__file__).with_name("standin_answers.parquet")
_HEADER = b"osa_bridge.recording"
_RECORD = 'record where R is installed, with pytest --r-record, mode="record" or --record'

Key = tuple[str, int]
"""The question (a hash of the reference and of every input) and the seed."""
Mode = Literal["live", "replay", "record", "check"]
FILE_MODES: tuple[Mode, ...] = ("record", "replay", "check")


class NotRecordedError(InputError):
    """A recording is missing, or lacks an answer, or holds a stale one."""


@dataclass(frozen=True, eq=False)
class Answer:
    """One side's answer to one question from one seed. Whatever goes wrong is an answer too."""

    status: Literal["ok", "refused", "failed"] = "ok"
    values: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """An estimator's answer."""
    reason: str = ""
    seconds: float = np.nan
    implementation: str = ""
    result: Value | None = None
    """A function's answer, or any other that is nested."""
    mislabelled: int = 0
    """How many of a port's labels contradict its own probabilities."""
    warnings: tuple[str, ...] = ()
    drew: bool = False
    """Whether random numbers were drawn."""
    files: Mapping[Path, str] = field(default_factory=dict)
    """The `digests` of the files that the code read."""


def is_random(answer: Callable[[int], Answer]) -> bool:
    """Whether R's answer changes with the number of its seed. Some code draws to no effect."""

    def content(number: int) -> Any:
        given = answer(number)
        return given.values.tobytes(), given.result and given.result.to_json()

    return answer(0).drew and any(content(n) != content(0) for n in range(1, LOOKS[0]))


def fingerprint(*parts: Value) -> str:
    """Equal only for values that are equal to the last bit."""
    return hashlib.sha256(json.dumps([part.to_json() for part in parts]).encode()).hexdigest()[:32]


def digests(files: Iterable[Path]) -> dict[Path, str]:
    """By lines, so that a checkout's line endings do not matter."""
    return {
        path: hashlib.sha256(b"\n".join(path.read_bytes().splitlines())).hexdigest()[:16]
        for path in files
        if path.is_file()
    }


class Header(BaseModel):
    versions: dict[str, str]
    data_name: str = ""
    patient_data: bool = True
    """Whether the answers may be subjects' own, such as their risks and imputed values."""
    methods: tuple[str, ...] = ()
    subsets: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    """The other options that shaped the trials."""


@dataclass(frozen=True)
class Recording:
    path: Path
    header: Header
    answers: dict[Key, Answer] = field(default_factory=dict)

    def replay(self, key: Key, about: str) -> Answer:
        if key not in self.answers:
            raise NotRecordedError(f"{self.path} has no answer for {about}{self._advice()}")
        answer = self.answers[key]
        for path, _ in answer.files.items() - digests(answer.files).items():
            raise NotRecordedError(
                f"{self.path} is stale: {path} has changed or gone since R read it. To renew it, "
                f"{_RECORD}."
            )
        return answer

    def _advice(self) -> str:
        header = self.header
        if not header.methods:
            return (
                f". It is stale, as the inputs or the R code have changed. To renew it, {_RECORD}."
            )
        options = ", ".join(f"{name} {value}" for name, value in header.options.items())
        return (
            f" with these rows and parameters. It holds {', '.join(header.methods)} on "
            f'{", ".join(header.subsets)} of "{header.data_name}" ({options}). Use that data and '
            "those options, or record again with --record where R is installed."
        )

    def write(self) -> None:
        rows = [
            {"question": question, "seed": seed, **_row(answer, self.path)}
            for (question, seed), answer in sorted(self.answers.items())
            if answer.status != "failed"
        ]
        table = pa.Table.from_pylist(rows, metadata={_HEADER: self.header.model_dump_json()})
        with replacing(self.path) as scratch:
            pq.write_table(
                table, scratch, compression="zstd", compression_level=19, use_dictionary=False
            )


def _row(answer: Answer, path: Path) -> dict[str, Any]:
    # Files are named from the recording's folder, so that both can move to another machine.
    folder = path.resolve().parent
    files = {Path(os.path.relpath(k, folder)).as_posix(): v for k, v in answer.files.items()}
    result = json.dumps(answer.result.to_json()) if answer.result else None
    return vars(answer) | {"result": result, "files": json.dumps(files)}


def _answer(row: dict[str, Any], folder: Path) -> Answer:
    files = json.loads(row.get("files", "{}"))
    restored: dict[str, Any] = {
        "values": np.array(row["values"], dtype=np.float64),
        "result": Value.from_json(json.loads(row["result"])) if row.get("result") else None,
        "warnings": tuple(row.get("warnings", ())),
        "files": {(folder / name).resolve(): digest for name, digest in files.items()},
    }
    return Answer(**row | restored)


def read_recording(path: Path) -> Recording:
    if not path.is_file():
        raise NotRecordedError(f"There is no recording {path}. To make it, {_RECORD}.")
    try:
        with pq.ParquetFile(path) as file:
            table, folder = file.read(), path.resolve().parent
        header = Header.model_validate_json(table.schema.metadata[_HEADER])
        answers = {
            (row.pop("question"), row.pop("seed")): _answer(row, folder)
            for row in table.to_pylist()
        }
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a recording of R's answers.") from error
    return Recording(path, header, answers)


def new_recording(path: Path, header: Header) -> Recording:
    """Refuse a bad place now, before R's time is spent. Only a recording is ever replaced."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot record to {path}: there is no folder {path.parent}.")
    if path.exists():
        try:
            read_recording(path)
        except InputError:
            raise InputError(f"{path} exists and is no recording. Choose another name.") from None
    return Recording(path, header)


@dataclass(frozen=True)
class Source:
    """Where one assertion gets R's answers. Each question is put to R once."""

    mode: Mode = "live"
    recording: Recording | None = None
    asked: dict[Key, Answer] = field(default_factory=dict)

    def answer(self, key: Key, about: str, ask_r: Callable[[], Answer]) -> Answer:
        if key not in self.asked:
            replayed = self.recording if self.mode == "replay" else None
            self.asked[key] = replayed.replay(key, about) if replayed else ask_r()
        return self.asked[key]

    def about(self, prefix: str) -> "Source":
        """A new source with just these questions' recorded answers, to be sent to a worker."""
        if not self.recording:
            return Source(self.mode)
        answers = {k: v for k, v in self.recording.answers.items() if k[0].startswith(prefix)}
        return Source(self.mode, replace(self.recording, answers=answers))


def chosen_mode(given: Mapping[str, Any]) -> Mode | None:
    """Which of the options record, replay and check names a file."""
    modes: list[Mode] = [mode for mode in FILE_MODES if given.get(mode)]
    if len(modes) > 1:
        raise InputError(f"--{modes[0]} cannot be used with --{modes[1]}. Give one.")
    return next(iter(modes), None)


@contextmanager
def answering(
    path: str | os.PathLike[str] | None, mode: Mode | None, *, afresh: bool = False
) -> Iterator[Source]:
    """The source that an assertion asked for, or else the one that pytest's options imply.

    What is recorded is written at the end. A file that the caller names keeps its other answers,
    unless it is recorded `afresh`.
    """
    if mode not in (None, *get_args(Mode)):
        raise InputError(f'There is no mode "{mode}". {suggestion(str(mode), get_args(Mode))}')
    test = plugin.running
    place = Path(path) if path else test.recording if test else None
    mode = mode or (test.mode if test else None)
    if mode is None:
        is_expected = place and (path or place.parent.is_dir() or r.why_unavailable())
        mode = "replay" if is_expected else "live"
    if mode != "replay" and (reason := r.why_unavailable()):
        raise InputError(f"{reason} Without R, only a recording can be replayed.")
    if mode == "live":
        yield Source()
    elif place is None:
        raise InputError(f'mode="{mode}" needs a file. Give it as recording=.')
    elif mode != "record":
        yield Source(mode, read_recording(place))
    else:
        if not path:
            place.parent.mkdir(parents=True, exist_ok=True)
        recording = new_recording(place, Header(versions=r.versions()))
        yield Source(mode, recording, recording.answers)
        _save(recording, afresh=afresh if path or test is None else test.begin_recording())


def _save(recording: Recording, *, afresh: bool) -> None:
    path = recording.path
    # Several processes may add to one file. The lock is kept out of the user's folder.
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    with FileLock(Path(tempfile.gettempdir(), f"osa_bridge-{name}.lock")):
        if path.exists() and not afresh:
            before = read_recording(path)
            header = before.header.model_copy(update={"versions": recording.header.versions})
            recording = Recording(path, header, before.answers | recording.answers)
        recording.write()
