"""What a user can say about a file that does not say how its weights are to be read."""

from typing import Annotated, Literal

from pydantic import Field

from studio.errors import InputError
from studio.options import Listed, Options, option

Layout = Literal["auto", "inputs-by-outputs", "outputs-by-inputs"]
Biases = Literal["auto", "after", "before", "last", "none"]
Output = Literal["auto", "argmax", "clip", "tanh"]
Hidden = Literal[
    "auto", "relu", "tanh", "leaky_relu", "elu", "selu", "silu", "gelu", "mish", "sigmoid",
    "softplus", "linear",
]  # fmt: skip
Sizes = Annotated[tuple[Annotated[int, Field(ge=1, le=2**20)], ...], Listed, Field(max_length=65)]


class Reading(Options):
    """Whatever is left on `auto`, or empty, is settled by trial flights."""

    activation: Hidden = option(
        "auto", "Activation", "The function that follows each hidden layer.", main=True
    )
    output: Output = option(
        "auto",
        "Outputs",
        "How the last layer becomes an action: the largest of four values (argmax), or two "
        "throttles that are clipped or squashed by tanh.",
        main=True,
    )
    layers: Sizes = option(
        (),
        "Layer sizes",
        "From inputs to outputs, such as 8,64,64,4. The hidden sizes alone will do.",
        main=True,
    )
    layout: Layout = option(
        "auto",
        "Matrix layout",
        "Keras and most NumPy code store inputs by outputs. PyTorch stores outputs by inputs.",
        main=True,
    )
    biases: Biases = option(
        "auto",
        "Biases",
        "Where a flat genome keeps them: after or before each matrix, or all last.",
        main=True,
    )
    network: str = option(
        "",
        "Network",
        "For a file that holds several: how the names of the one to fly begin, such as actor.",
        main=True,
        max_length=200,
    )

    def admits(self, **facts: object) -> bool:
        """Whether the user's choices leave room for these."""
        return all(getattr(self, key) in ("auto", value) for key, value in facts.items())

    def admits_sizes(self, sizes: tuple[int, ...]) -> bool:
        return self.layers in ((), sizes, sizes[1:-1])


class Unclear(InputError):
    """The file can fly, once the user says more about it in a `Reading`."""

    def __init__(self, message: str, needed: tuple[str, ...] = (), best: Reading | None = None):
        super().__init__(message)
        self.needed = needed
        """The keys of the options to give."""
        self.best = best or Reading()
        """The reading to start from."""
