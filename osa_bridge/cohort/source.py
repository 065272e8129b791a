"""How a study's file was read, kept so that a file of new subjects is read alike."""

from pydantic import BaseModel, ConfigDict

from osa_bridge.cohort.cells import DecimalMark


class Source(BaseModel):
    model_config = ConfigDict(frozen=True)

    decimal: DecimalMark | None = None
    """The decimal mark that the study file states, or else the one that the whole file shows."""
