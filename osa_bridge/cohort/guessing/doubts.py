"""Collecting what guessing cannot settle about a column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.studyfile import Study, setting, toml_key
from osa_bridge.errors import InputError


@dataclass
class Doubts:
    """One column's questions, and the remarks on it that need no answer."""

    name: str
    given: Study
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def ask(self, doubt: str, answers: Mapping[str, str]) -> None:
        self.questions.append(Question(f'Column "{self.name}" {doubt}', dict(answers)))

    def settings(self, **values: object) -> str:
        """The lines that give the column these settings."""
        return self._lines("columns", self.name in self.given.columns, values)

    def corrections(self, cells: Iterable[tuple[str, str]]) -> str:
        """The lines that replace each of these cells. Empty text is a blank."""
        has_heading = self.name in self.given.model_dump().get("corrections", ())
        return self._lines("corrections", has_heading, dict(cells))

    def blanking(self, cells: Iterable[str]) -> str:
        return self.corrections((cell, "") for cell in cells)

    def or_leave_out(self) -> dict[str, str]:
        return {"To leave the column out": self.settings(role="ignore")}

    def mistake(self, problem: str) -> InputError:
        return InputError(f"In the study file, at columns.{self.name}: {problem}")

    def _lines(self, table: str, has_heading: bool, values: Mapping[str, object]) -> str:
        # TOML lets no table be both written under a heading and added to from the top.
        opening = [f"# under [{toml_key(table, self.name)}]:"] if has_heading else []
        keys = () if has_heading else (table, self.name)
        return "\n".join(opening + [setting(*keys, key, to=to) for key, to in values.items()])
