"""What the reader of a foreign format hands on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from studio.formats.reading import Hidden, Output, Reading
from studio.formats.stack import Stack
from studio.policy import NetworkPolicy
from studio.task import Array, Task


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to arrange a file's arrays as layers. Only activation and output are left open."""

    build: Callable[[Hidden], Stack]
    reading: Reading
    activations: tuple[Hidden, ...]
    """The likely ones, likeliest first. There are none if the file leaves nothing open."""
    outputs: tuple[Output, ...]
    notes: tuple[str, ...] = ()
    usual: bool = True
    """An unusual one is only offered, and only if it flies far better than the usual ones."""
    recognised: bool = False
    """Whether a known program wrote it, whose activation is the first."""


@dataclass(frozen=True, eq=False)
class Contents:
    """A network, if the file says exactly what it computes. Else a candidate, or named arrays."""

    format: str
    network: NetworkPolicy | None = None
    candidate: Candidate | None = None
    arrays: Mapping[str, Array] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    """What else the file names: its modules, their classes or its activation."""
    hints: Reading = field(default_factory=Reading)
    """What the library that wrote it makes likely."""
    unknown: str = ""
    """A part whose code decides what it computes, which no flight can stand in for."""
    front: Stack = field(default_factory=Stack)
    """What is done to observations before they meet those arrays."""
    notes: tuple[str, ...] = ()
    lander: int | None = None
    """The version of LunarLander that it was made for, where that can be told."""
    task: Task | None = None
    discount: float | None = None
    """Where its outputs are action values: the discount that they were learned under."""


def described(format: str, stack: Stack, *, chooses: bool, spread: bool) -> Contents:
    """A graph is exact, but four outputs could be two means and two spreads unless it `chooses`
    among them, and means that come with a `spread` are often squashed after sampling."""
    network = stack.network()
    squashed = any(x.activation in ("tanh", "clip") and len(x.bias) == 2 for x in stack.layers[-1:])
    if chooses or (network.continuous and (squashed or not spread)):
        return Contents(format, network)
    outputs: tuple[Output, ...] = ("tanh", "clip") if network.continuous else ("argmax",)
    reading = Reading(layers=network.shape.sizes)
    return Contents(format, candidate=Candidate(lambda _: stack, reading, (), outputs))
