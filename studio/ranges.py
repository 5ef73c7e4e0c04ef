"""An option that holds one number, or a range from which each episode draws its own."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from studio.typed import unmistakable

_BETWEEN = re.compile(r"\s*(?:\.{2,3}|…|:|–|\bto\b)\s*|(?<=\d)\s*-\s*(?=[-−]?\d)|,\s+|;\s*")


@dataclass(frozen=True)
class Range:
    """It is above or below a number when all of it is, so an option's bounds hold both ends."""

    low: float
    high: float

    def __str__(self) -> str:
        """As files and flags have it."""
        return f"{unmistakable(self.low)}..{unmistakable(self.high)}"

    def __format__(self, spec: str) -> str:
        return f"{self.low:{spec}} to {self.high:{spec}}" if spec else str(self)

    def __gt__(self, number: float) -> bool:
        return self.low > number

    def __ge__(self, number: float) -> bool:
        return self.low >= number

    def __lt__(self, number: float) -> bool:
        return self.high < number

    def __le__(self, number: float) -> bool:
        return self.high <= number


def ends(value: float | Range) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Range) else (value, value)


def split_range(text: str) -> list[str]:
    """The ends of `0..20`, `0 to 20`, `0-20` or `[0, 20]`, or else the one number."""
    return _BETWEEN.split(text.strip().strip("()[]").strip())


def as_ranged(value: Any) -> float | Range:
    if isinstance(value, str):
        value = split_range(value)
    if isinstance(value, Range):
        return value
    try:
        given = [float(end) for end in (value if isinstance(value, list | tuple) else [value])]
    except TypeError, ValueError:
        given = []
    if len(given) not in (1, 2) or any(end != end for end in given):
        raise ValueError("it should be a number, or a range as LOW..HIGH")
    low, high = min(given), max(given)
    return low if low == high else Range(low, high)


Ranged = Annotated[
    float | Range,
    BeforeValidator(as_ranged),
    PlainSerializer(lambda value: str(value) if isinstance(value, Range) else value),
]
