"""The words for what cannot fly: its real name, and the way forward."""

from collections.abc import Iterable, Mapping

from studio.errors import InputError
from studio.policy import INPUTS
from studio.task import Array

EXPORT = "Export it as ONNX, which records what it computes"
STABLE_BASELINES_2 = (
    "it is from Stable-Baselines 2, the TensorFlow library, and only Stable-Baselines3's models "
    "are read. Convert it to ONNX with tf2onnx, or train it again with Stable-Baselines3"
)
TENSORFLOW = (
    "it is a TensorFlow checkpoint, SavedModel or Lite model, which only TensorFlow reads. Load it "
    'there and save it with model.save("pilot.keras"), or convert it to ONNX with tf2onnx'
)


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names from a file, cut to a length and to characters that suit a one-line message."""
    unique = list(dict.fromkeys(names))
    shown = ["".join(c if c.isprintable() else "?" for c in name[:60]) for name in unique[:most]]
    return ", ".join(shown) + (f" and {len(unique) - most} more" if len(unique) > most else "")


def shown(arrays: Mapping[str, Array]) -> str:
    return listed(f"{name} ({'×'.join(map(str, a.shape))})".lstrip() for name, a in arrays.items())


def another_environment(evidence: str) -> InputError:
    return InputError(
        f"it was made for another environment: {evidence}, where Lunar Lander has {INPUTS} "
        "observations, and 4 discrete actions or 2 throttles"
    )


def wrong_inputs(count: int) -> InputError:
    if count % INPUTS or count <= INPUTS:
        return another_environment(f"its network has {count} inputs")
    return InputError(
        f"its network has {count} inputs, so it sees {count // INPUTS} stacked frames or was made "
        "for another environment. A pilot here sees one frame: train it without stacking"
    )


def wrong_outputs(count: int) -> InputError:
    if count == 1:
        return InputError("its network has one output, as a critic does. Open the actor's file")
    if count % 4 or count < 20:
        return another_environment(f"its network has {count} outputs")
    return InputError(
        f"its network has {count} outputs, as a distributional head (C51 or quantiles) has with "
        f"{count // 4} for each action. Only a network that ends in 4 action values can fly here"
    )
