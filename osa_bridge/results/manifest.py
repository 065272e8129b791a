"""What `manifest.json` records about a run."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from osa_bridge.results.schema import SCHEMA_VERSION, Engine

Command = Literal["replicate", "run", "compare", "validate"]
MethodKind = Literal["classifier", "regressor", "clustering", "imputation", "exploration", "rule"]

CONFIDENCE = 0.8
"""The chance that a cut delivers its sensitivity, or more, among new subjects."""


class Settings(BaseModel):
    """Every choice that can change a result."""

    model_config = ConfigDict(frozen=True)

    protocol: Literal["paper", "standard"]
    engine: Engine
    tune_in: Engine = "native"
    methods: tuple[str, ...]
    subsets: tuple[str, ...]
    splits: int = 10
    test_share: float = 0.3
    seed: int = 1
    sensitivity: float = 0.9
    """What each fit's `threshold` should reach among new subjects."""
    prevalence: float | None = None
    """The share of cases where the model will be used, if the user gave one."""
    primary: str | None = None
    """The method that was fixed beforehand. Otherwise each split selects one."""
    by: tuple[str, ...] = ()
    """The columns whose values are subgroups."""
    split_by: str | None = None
    """The column whose values are the test sets, in place of random splits."""
    grades: tuple[str, ...] = ()
    """The outcome's grades from low to high, or none for two classes."""
    cuts: tuple[str, ...] = ()
    """The name of each cut between them: the grade above it, or a cut-off such as ">=5"."""

    @property
    def leak_free(self) -> bool:
        """True under the standard protocol, and False under the paper's."""
        return self.protocol == "standard"


class MethodInfo(BaseModel):
    """What a reader of the tables needs to know about a method id."""

    label: str
    name: str
    kind: MethodKind


class Development(BaseModel):
    """The study whose model a validation tests."""

    data_name: str
    data_hash: str
    synthetic: bool
    subjects: int
    model: str
    """The model and how well it did there, in words."""


class Manifest(BaseModel):
    schema_version: int = SCHEMA_VERSION
    command: Command
    complete: bool = False
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    data_name: str
    data_hash: str
    """SHA-256 of the cleaned cohort and its codebook, apart from the subsets."""
    synthetic: bool
    seed: int
    settings: Settings
    methods: dict[str, MethodInfo]
    procedure: tuple[str, ...] = ()
    """Sentences that say how this run imputed, scaled and tuned."""
    versions: dict[str, str]
    """Of each package, and for a user's estimator a digest of its source."""
    development: Development | None = None
    tables: tuple[str, ...] = ()
    """The results tables in the folder, so that a lost one is not taken for an empty one."""
