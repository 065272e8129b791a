"""Text whose encoding the file does not name."""

import codecs
import math

from charset_normalizer import CharsetMatch, from_bytes

from osa_bridge.errors import InputError

WESTERN = "cp1252"
READ_AS_WESTERN = (
    "Read as Western European text. If letters look wrong, save the file as UTF-8, or set "
    "encoding in the study file."
)


def decode(raw: bytes, name: str, code_page: str | None = None) -> CharsetMatch:
    """The bytes as Unicode if they are that, and otherwise in the code page."""
    allowed = ["utf_8", "utf_16", "utf_32", codecs.lookup(code_page or WESTERN).name]
    # A table is no prose, so the library's judgement of what reads well is switched off.
    match = from_bytes(raw, cp_isolation=allowed, threshold=math.inf, steps=1, chunk_size=1).best()
    if match is None:
        raise not_text(name, None)
    return match


def not_text(name: str, encoding: str | None) -> InputError:
    return InputError(
        f"{name} is not text in {f'the encoding {encoding}' if encoding else 'a known encoding'}. "
        "If it is a workbook or another format, give it that format's file extension; otherwise "
        "save it as UTF-8, or set the right encoding in the study file."
    )
