"""How a study's file was read, kept so that a file of new subjects is read alike."""

from pydantic import BaseModel, ConfigDict

from osa_bridge.cohort.cells import DecimalMark


class RedcapField(BaseModel):
    """One row of a REDCap data dictionary."""

    model_config = ConfigDict(frozen=True)

    name: str
    form: str
    type: str
    label: str = ""
    choices: dict[str, str] = {}
    """The label of each code."""
    unusable: str | None = None
    """Why the field is no predictor."""
    shown_if: str = ""
    """Its branching logic."""


class Source(BaseModel):
    """Names and rules. The only cells here are those that the study file lists."""

    model_config = ConfigDict(frozen=True)

    suffix: str = ""
    sheet: str | None = None
    encoding: str | None = None
    """As the study file states it."""
    decimal: DecimalMark | None = None
    """As the study file states it, or else the one mark that the file's numbers show."""
    decimal_is_guessed: bool = False
    """If so, a new file that shows another mark is read by its own."""
    header: tuple[tuple[str, ...], ...] = ()
    """The rows of names and labels above the subjects."""
    summary_rows: tuple[str, ...] | None = None
    """As the study file states them."""
    corrections: dict[str, dict[str, str]] = {}
    multi_select: tuple[str, ...] = ()
    tick_boxes: tuple[str, ...] = ()
    """Qualtrics' columns in which a box that was not ticked is an empty cell."""
    is_redcap: bool = False
    fields: tuple[RedcapField, ...] = ()
    events: dict[str, str] = {}
    """The REDCap event that each column was taken from."""
