"""Doubts about a file that could change the result, and so are put to the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent

from osa_bridge.errors import InputError
from osa_bridge.wording import counted


@dataclass(frozen=True)
class Question:
    doubt: str
    """Names the column and what is unclear about it."""
    answers: dict[str, str]
    """For each possible meaning, the lines of the study file that declare it."""

    def __str__(self) -> str:
        ways = (
            f"  {meaning}:\n{indent(lines, ' ' * 6)}" for meaning, lines in self.answers.items()
        )
        return "\n".join([self.doubt, *ways])


class UnansweredError(InputError):
    """Every open question about a file, raised once."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__(questions)
        self.questions = tuple(questions)

    def __str__(self) -> str:
        opening = f"Reading the file raises {counted(len(self.questions), 'question')}."
        how = "Answer in a study file, which `osa-bridge init` drafts, and give it with --study."
        how += " The lines go at its top."
        return "\n\n".join([f"{opening} {how}", *map(str, self.questions)])
