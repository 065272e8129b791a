"""What one cell says: a blank, a number or a word."""

import re
import unicodedata
from string import ascii_lowercase
from typing import Literal

import numpy as np
import pandas as pd

DecimalMark = Literal[".", ","]

BLANKS = frozenset(
    {"", "?", ".", "--", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n", "(blank)"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
    # The same errors in German, French, Spanish, Italian, Portuguese and Dutch.
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nombre!", "#nom?", "#n/d", "#n/b"}
    | {"#¡valor!", "#¡div/0!", "#¡ref!", "#valore!", "#rif!", "#valor!", "#waarde!", "#deel/0!"}
    | {"inf", "-inf"}
    # Stata's and SAS's kinds of missing value.
    | {f".{letter}" for letter in ascii_lowercase}
)

_NUMBER = {
    ".": r"[+-]?(([0-9]+|[1-9][0-9]{0,2}([, '’][0-9]{3})+)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?",  # noqa: RUF001
    ",": r"[+-]?(([0-9]+|[1-9][0-9]{0,2}([. '’][0-9]{3})+)(,[0-9]+)?|,[0-9]+)([eE][+-]?[0-9]+)?",  # noqa: RUF001
}
_WITH_POINT = re.compile(_NUMBER["."])
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0xFEFF])
_PLAIN = _FULL_WIDTH | _INVISIBLE


def tidy(text: str) -> str:
    """One spelling for text that looks the same on screen."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN)
    return " ".join(text.split())


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else number_text(float(cell))
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else tidy(str(cell))


def number_text(number: float) -> str:
    """The shortest text for a number, to the 15 digits that a spreadsheet keeps."""
    return f"{number + 0.0:.15g}"


def key_of(answer: object) -> str:
    """The form in which answers are compared: `1.0` is `1`, and `YES.` is `yes`."""
    text = as_text(answer)
    if "," not in text and _WITH_POINT.fullmatch(text):
        return number_text(float(re.sub(r"[^0-9eE.+-]", "", text)))
    return (text.rstrip(". ") or text).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def parse_numbers(texts: pd.Index, mark: DecimalMark) -> np.ndarray:
    """Each text as a number with this decimal mark, or NaN."""
    texts = texts.str.replace("\N{MINUS SIGN}", "-")
    valid = np.asarray(texts.str.fullmatch(_NUMBER[mark]), dtype=bool)
    numbers = np.full(len(texts), np.nan)
    if valid.any():
        bare = texts[valid].str.replace(f"[^0-9eE{mark}+-]", "", regex=True).str.replace(",", ".")
        numbers[valid] = bare.astype("float64[pyarrow]").to_numpy(dtype=float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def plain_number(text: str) -> float:
    """The number that a study file or a key writes, or NaN."""
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", text) else np.nan
