"""Names, numbers and lists as people type them. Each reads as meant, or gets a message."""

import difflib
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from studio.errors import InputError

OFF = "none"
"""How files and flags say that an optional option is switched off."""

ALIASES = {
    "gamma": "discount",
    "lr": "learning_rate",
    "alpha": "learning_rate",
    "eps": "epsilon",
    "popsize": "population",
    "generations": "iterations",
}
"""What papers and other tools call some options."""

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*")
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_EXPONENT = re.compile(r"\d{1,20}(\.\d{1,20})?[eE]\+?\d{1,2}")


def as_key(name: str) -> str:
    """A name without its letter case, and with `_` for `-`."""
    return name.strip().lower().replace("-", "_")


def find_name(name: object, known: Iterable[str]) -> str | None:
    """The known spelling of a name that was typed in any letter case."""
    if not isinstance(name, str):
        return None
    known = list(known)
    return name if name in known else next((k for k in known if as_key(k) == as_key(name)), None)


def check_name(kind: str, name: object, known: Iterable[str], key: str | None = None) -> str:
    """The known spelling of a name, or an InputError that offers the nearest."""
    known = list(known)
    if (found := find_name(name, known)) is not None:
        return found
    meant = ALIASES.get(as_key(str(name)))
    nearest = [meant] if meant in known else difflib.get_close_matches(str(name).lower(), known, 1)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(known)}."
    raise InputError(f"There is no {kind} named {name!r:.80}. {hint}", key=key)


def is_off(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", OFF))


def reads_two_ways(text: str) -> bool:
    """Whether its one mark could be a decimal point or could group thousands, as in 1.500."""
    return bool(_TWO_WAYS.fullmatch(text))


def plain_integer(text: str) -> str:
    """Digits alone, from 1,000 or 1.000 or 1 000 or 1e3. Other text is left for its checker."""
    text = text.strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped[1], "")
    return f"{Decimal(text):f}" if _EXPONENT.fullmatch(text) else text


def plain_real(text: str, allowed: Callable[[float], bool]) -> str:
    """With a decimal point and no grouping. Raises a ValueError if two readings are allowed."""
    text = text.strip().replace("−", "-")
    if reads_two_ways(text):
        small, large = text.replace(",", "."), plain_integer(text)
        if allowed(float(small)) and allowed(float(large)):
            raise ValueError(f"it reads two ways: write {large}, or {unmistakable(float(small))}")
        return large if allowed(float(large)) else small
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else plain_integer(text)


def unmistakable(number: float) -> str:
    """The shortest text that reads back as this number everywhere."""
    text = str(number).removesuffix(".0")
    return f"{text}0" if reads_two_ways(text) else text


def split_list(text: str) -> list[str]:
    """The items of `32,16`, `32x16`, `[32, 16]` or `0,5; 1,5`. In `1,024` the comma groups digits.

    Raises a ValueError where a comma could do either.
    """
    text = text.strip().strip("()[]").strip()
    if len(items := re.split(r"(?<![,\s])(?:\s*[;xX×]\s*|\s+(?=[^,\s]))", text)) > 1:
        items = [part for item in items for part in re.split(r",(?!\d)", item)]
    else:
        if unclear := re.search(r"^\d,[1-9]\d\d$|(?<![\d.])1,[1-9]\d\d(?![\d.])", text):
            one, two = unclear[0].replace(",", ""), unclear[0].replace(",", ", ")
            raise ValueError(f"it reads two ways: write {one} for one number, or {two} for two")
        items = re.split(r",(?!0\d\d(?![\d.]))", text)
    return [item.strip() for item in items if item.strip()]


def split_axis(text: str) -> list[str]:
    """A sweep's values, between semicolons or else commas. [32, 16] and 1,000 each stay whole."""
    value = r"[^;]+" if ";" in text else r"(?:\[[^\]]*\]|,0\d\d(?![\d.])|[^,])+"
    return [item.strip() for item in re.findall(value, text) if item.strip()]
