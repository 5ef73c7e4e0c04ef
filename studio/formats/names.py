"""What the names that people give their layers tell about them."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words, where anything but a letter separates them."""
    return re.compile(f"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


WEIGHT = _words("weights?|kernels?|coefs?|w")
BIAS = _words("bias|biases|intercepts?|b")
TRAINING = _words(
    "opt|optim|optimi[sz]ers?|adam|rmsprop|exp_avg|square_avg|momentum|epsilon|weight_sigma"
)
RECURRENT = _words("lstm|gru|rnn|weight_ih|recurrent_kernel")
SPREAD = _words("(?:log)?(?:stds?|stddev|sigma|var|variance)|log_scale")
CRITIC = _words("(?<!actor_)critics?|values?|val|vf|v|qf|baseline")
COPY = _words("target|targ|tgt|old")


def natural(name: str) -> list[str]:
    """A key that sorts fc2 before fc10, and dense before dense_1."""
    return [
        part.zfill(20) if part.isdigit() else part
        for part in re.split(r"(\d+)|[./_]", name)
        if part
    ]


def family(name: str) -> str:
    """The same for layers that differ only in their numbers."""
    return re.sub(r"_?\d+", "", name)
