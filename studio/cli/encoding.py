"""Printing to a terminal or file whose encoding lacks some characters."""

import codecs
import sys
from io import TextIOWrapper

_SPELLED_OUT = str.maketrans(
    {"±": "+/-", "−": "-", "–": "-", "×": "x", "…": "...", "²": "^2", "°": " deg", "·": "-"}
)


def as_ascii(text: str) -> str:
    return text.translate(_SPELLED_OUT).encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return as_ascii(error.object[error.start : error.end]), error.end


def print_in_any_encoding() -> None:
    codecs.register_error("spell_out", _spell_out)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="spell_out")
