"""What a user can say about a file that does not say how its weights are to be read."""

from collections.abc import Container, Sequence
from typing import Annotated, Literal

from pydantic import Field

from studio.errors import InputError
from studio.formats.refusals import listed
from studio.options import Listed, Options, option

Layout = Literal["auto", "inputs-by-outputs", "outputs-by-inputs"]
Biases = Literal["auto", "after", "before", "last", "none"]
Order = Literal["auto", "before", "after"]
Output = Literal["auto", "argmax", "clip", "tanh"]
Hidden = Literal[
    "auto", "relu", "tanh", "leaky_relu", "elu", "selu", "silu", "gelu", "mish", "sigmoid",
    "softplus", "linear",
]  # fmt: skip
Sizes = Annotated[tuple[Annotated[int, Field(ge=1, le=2**20)], ...], Listed, Field(max_length=65)]
LAYOUTS: tuple[Layout, ...] = ("outputs-by-inputs", "inputs-by-outputs")

_WORDS = {
    "activation": "{} hidden layers",
    "output argmax": "four action values",
    "output clip": "clipped throttles",
    "output tanh": "tanh on the throttles",
    "norm": "normalisation {} each activation",
    "layers": "{} units",
    "layout": "{} matrices",
    "biases": "biases {} each matrix",
    "biases last": "all the biases last",
    "biases none": "no biases",
    "network": "the weights of {}",
    "statistics": "observations normalised by {}",
    "statistics none": "raw observations",
}


class Reading(Options):
    """Whatever is left on `auto`, or empty, is worked out from the file, or else asked."""

    activation: Hidden = option(
        "auto", "Activation", "The function that follows each hidden layer."
    )
    output: Output = option(
        "auto", "Outputs", "The largest of four values, or two clipped or squashed throttles."
    )
    norm: Order = option(
        "auto", "Normalisation", "Whether a layer or batch norm is before or after the activation."
    )
    layers: Sizes = option(
        (), "Layer sizes", "From inputs to outputs, such as 8,64,64,4. The hidden sizes will do."
    )
    layout: Layout = option(
        "auto", "Matrix layout", "Keras stores inputs by outputs, and PyTorch the reverse."
    )
    biases: Biases = option(
        "auto", "Biases", "In a flat genome: after or before each matrix, all last, or none."
    )
    network: str = option(
        "",
        "Network",
        "For a file that holds several: how the names of the one to fly begin, such as actor, or "
        "its layers in order, such as fc1,fc2,mean.",
        max_length=20_000,
    )
    statistics: str = option(
        "",
        "Statistics",
        "The file of a Stable-Baselines3 model's VecNormalize, or none for raw observations.",
        max_length=4096,
    )

    def admits(self, sizes: tuple[int, ...] = (), **facts: object) -> bool:
        """Whether the user's choices leave room for these."""
        fits = not sizes or self.layers in ((), sizes, sizes[1:-1])
        return fits and all(getattr(self, key) in ("auto", value) for key, value in facts.items())

    @property
    def said(self) -> dict[str, str]:
        """The options that are not on auto, as they would be typed."""
        values = self.model_dump(exclude_defaults=True)
        return {k: v if isinstance(v, str) else ",".join(map(str, v)) for k, v in values.items()}

    def words(self, keys: Container[str]) -> str:
        said, phrases = self.said, []
        for key in (key for key in said if key in keys):
            names = said[key].rstrip(".").split(",")
            value = "-".join(names) if key == "layers" else listed(names, 8)
            phrases.append(_WORDS.get(f"{key} {value}") or _WORDS[key].format(value))
        return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))


def differences(readings: Sequence[Reading]) -> tuple[str, ...]:
    """The options in which they differ."""
    keys = Reading.model_fields
    return tuple(key for key in keys if len({getattr(each, key) for each in readings}) > 1)


class Unclear(InputError):
    """The file can fly, once the user says more about it in a `Reading`."""

    def __init__(self, message: str, needed: tuple[str, ...] = (), answers: Sequence[Reading] = ()):
        super().__init__(message)
        self.needed = needed
        """The keys of the options to give."""
        self.answers = tuple(answers)
        """Whole readings that would each settle it, the likeliest first. There may be none."""
