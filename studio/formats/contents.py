"""What the reader of a foreign format hands on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from studio.formats.reading import Hidden, Output, Reading
from studio.formats.stack import Stack
from studio.policy import Network
from studio.task import Array, Task


@dataclass(frozen=True, eq=False)
class Contents:
    """A network, if the file says exactly what it computes. Otherwise its named arrays."""

    format: str
    network: Network | None = None
    arrays: Mapping[str, Array] = field(default_factory=dict)
    front: Stack = field(default_factory=Stack)
    """What is done to observations before they meet those arrays."""
    notes: tuple[str, ...] = ()
    lander: int | None = None
    """The version of LunarLander that it was made for, where that can be told."""
    task: Task | None = None


@dataclass(frozen=True, eq=False)
class Draft:
    """One way to arrange a file's arrays as layers. Only activation and output are left open."""

    build: Callable[[Stack, Hidden], Stack]
    reading: Reading
    """Its sizes and layout."""
    note: str
    doubt: float = 0.0
    """By how many points it must outfly an ordinary arrangement to be believed."""
    activation: Hidden = "auto"
    """What the file's names or size hint at."""
    output: Output = "auto"
    customary: Hidden = "auto"
    """The activation that networks of its kind tend to have. It only breaks near ties."""


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names from a file, cut to a length and to characters that suit a one-line message."""
    unique = list(dict.fromkeys(names))
    shown = ["".join(c if c.isprintable() else "?" for c in name[:60]) for name in unique[:most]]
    return ", ".join(shown) + (f" and {len(unique) - most} more" if len(unique) > most else "")
