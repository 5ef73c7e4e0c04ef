"""What the names that people give their layers tell about them."""

import re
from collections.abc import Iterable
from typing import Any, get_args

from studio.errors import InputError
from studio.formats.reading import Hidden
from studio.formats.refusals import EXPORT


def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words, where anything but a letter separates them."""
    return re.compile(f"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


WEIGHT = _words("weights?|kernels?|coefs?|w")
BIAS = _words("bias|biases|intercepts?|b")
# What plays no part in acting: optimisers, exploration noise, logs, replay buffers and settings.
TRAINING = _words(
    "opt|optim|optimi[sz]ers?|schedulers?|adam|rmsprop|exp_avg|square_avg|momentum|epsilon|grads?"
    "|weight_sigma|noise|log_alpha|log_ent_coef|scores?|rewards?|returns?|ret_rms|loss|losses"
    "|fitness|history|metrics|replay|buffer|betas|(?:observation|action)_space"
)
RECURRENT = _words("lstm|gru|rnn|weight_ih|recurrent_kernel")
BETA = _words("beta")
FACTORED = _words("parametrizations|weight_(?:orig|mask|g|u|v)|vector_u")
SPREAD = _words("(?:log)?(?:stds?|stddev|sigma|var|variance)|log_scale")
SPREAD_OR_COPY = _words(f"{SPREAD.pattern}|target|targ|tgt|old|next")
_CRITIC = "(?<!actor_)critics?|values?|val|vf|(?<!weight_)v|qf|baseline"
IDLE = _words(f"{SPREAD_OR_COPY.pattern}|{_CRITIC}")
FUNCTIONS: dict[str, Any] = {
    **{name.replace("_", ""): name for name in get_args(Hidden)[1:-1]},
    "lrelu": "leaky_relu",
    "celu": "elu",
    "swish": "silu",
    "logistic": "sigmoid",
}


def natural(name: str) -> list[str]:
    """A key that sorts fc2 before fc10, and dense before dense_1."""
    return [x.zfill(20) if x.isdigit() else x for x in re.split(r"(\d+)|[./_]", name) if x]


def owner(name: str) -> str:
    return name.rpartition(".")[0]


def family(name: str) -> str:
    """The same for layers that differ only in their numbers."""
    return re.sub(r"_?\d+", "", name)


def kind_of(name: str) -> str:
    """The same word for torch.nn.LeakyReLU, leaky_re_lu_1 and net.leaky_relu2."""
    return re.sub(r"\dd$|[^a-z]", "", name.rpartition(".")[2].lower())


def hinted(names: Iterable[str], continuous: bool, ppo: bool) -> tuple[Hidden, ...]:
    """The likely activations. One that a file names decides, unless it may be the outputs'."""
    named = [*dict.fromkeys(FUNCTIONS[kind] for kind in map(kind_of, names) if kind in FUNCTIONS)]
    hidden = [x for x in named if not continuous or x not in ("tanh", "sigmoid", "softplus")]
    if hidden[1:]:
        raise InputError(f"it mixes {' and '.join(hidden)}, and does not say how. {EXPORT}")
    usual = ("tanh", "relu") if ppo else ("relu", "tanh")
    return tuple(dict.fromkeys(hidden or [*usual, *named]))
