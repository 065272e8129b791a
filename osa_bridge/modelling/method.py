"""What the study must know of a method, and how it makes the method's estimator."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

from osa_bridge.modelling import factories, grids
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.encoding import Encoding
from osa_bridge.modelling.parity_rules import ParityRule
from osa_bridge.results.manifest import MethodKind
from osa_bridge.results.schema import Engine


@dataclass(frozen=True, eq=False)
class Method:
    label: str
    name: str
    native: str
    r: str | None = None
    kind: MethodKind = "classifier"
    encoding: Encoding = "numbers"
    grid: Callable[[Design], grids.Grid] = grids.no_search
    shortcut: str | None = None
    """A function that scores a whole grid on one fold, faster than fitting each candidate.

    It gives log odds if the estimator knows them, and otherwise probabilities.
    """
    tuned_for_auc: bool = False
    """Whether its own probabilities are too far from risks for the Brier score to judge them."""
    linear: bool = False
    """Whether its log odds are an equation in its columns, given by `coef_` or by a card."""
    scale_varies: bool = False
    """Whether the spread of its log odds depends on the number of rows, as a linear one's does."""
    out_of_bag: str | None = None
    """An attribute with each training row's probabilities, from parts that did not see it."""
    as_settled: Callable[[Any], tuple["Method", dict[str, Any]]] | None = None
    """For a fit that cross-validated itself: what refits its choice without doing so again."""
    tuned: tuple[tuple[str, str], ...] = ()
    """The parameters that a fit settles, each with its label in the report."""
    settled: tuple[tuple[str, str], ...] = ()
    """Those that the estimator chooses for itself, each with the attribute that holds it."""
    job: str | None = None
    """A function that makes the method's own tables, such as a forest's importances."""
    sentence: str = ""
    """What a manuscript's methods paragraph must say of it."""
    paper_sentence: str = ""
    """The same, under the paper protocol."""
    needs_two_columns: bool = False
    max_rows: int | None = None
    """A method that is quadratic in rows learns from a stratified sample of about this many."""
    distance: str = "manhattan"
    """The distance under which a clustering is reported."""
    parity: ParityRule | None = None
    users_own: bool = False
    targets: tuple[str, ...] = ("two classes", "grades")
    for_grades: "Method | None" = None
    """What takes its place when the outcome has grades."""
    in_paper: bool = True
    baseline: bool = False
    """Whether it is the plain model that the others must beat."""

    @property
    def has_card(self) -> bool:
        """Whether it is a points score, which takes answers with their blanks and no imputer."""
        return self.encoding == "answers"

    def for_outcome(self, graded: bool) -> "Method":
        return self.for_grades if graded and self.for_grades else self

    def engine(self, wanted: Engine) -> Engine:
        """The engine that does the work: native for whatever the paper ran in Python."""
        return wanted if self.r else "native"

    def implementation(self, engine: Engine) -> Any:
        """The estimator's class, or the function that stands for it."""
        if self.users_own:
            return factories.import_factory(self.native)
        return resolve_name(self.r if engine == "r" and self.r else self.native)

    def takes(self, engine: Engine, parameter: str) -> bool:
        return not self.users_own and parameter in _parameters(self.implementation(engine))

    def create(self, engine: Engine, **offered: Any) -> Any:
        """A new estimator, with those of the offered parameters that it takes."""
        made_by = self.implementation(engine)
        if self.users_own:
            return factories.build(made_by, offered)
        return made_by(**{name: offered[name] for name in offered.keys() & _parameters(made_by)})


@cache
def _parameters(made_by: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(made_by).parameters)


def describe(estimator: Any) -> str:
    """The package and version behind an estimator."""
    if hasattr(estimator, "implementation"):
        return str(estimator.implementation)
    package = type(estimator).__module__.partition(".")[0]
    version = getattr(sys.modules.get(package), "__version__", "")
    return f"{package.replace('sklearn', 'scikit-learn')} {version}".strip()
