"""Whole pickled torch models. Their classes are known by name, and none of their code is run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from studio.errors import InputError
from studio.formats.contents import Contents, described
from studio.formats.names import FUNCTIONS, IDLE, kind_of
from studio.formats.refusals import EXPORT, listed
from studio.formats.stack import Stack
from studio.kernels.dense import LEAK
from studio.policy import INPUTS
from studio.task import Array

_PASSIVE = {"identity", "flatten", "dropout", "alphadropout"}
_SOFTMAX = {"softmax", "logsoftmax"}
_NORMS = {"batchnorm", "layernorm"}
_USUAL = {"alpha": 1, "beta": 1, "negative_slope": LEAK, "approximate": "none"}


@dataclass(frozen=True, eq=False)
class Module:
    dotted: str
    """The name of its class."""
    settings: Mapping[str, Any]

    @property
    def kind(self) -> str:
        kind = kind_of(self.dotted)
        return kind if self.dotted.startswith("torch.nn.") or kind in FUNCTIONS else self.dotted

    @property
    def is_usual(self) -> bool:
        return all(self.settings.get(key, value) == value for key, value in _USUAL.items())

    def after(self, stack: Stack, own: Mapping[str, Array]) -> Stack:
        settings = self.settings
        match self.kind:
            case "identity":
                return stack
            case "linear" if own.keys() - {"bias"} == {"weight"}:
                return stack.dense(own["weight"].T, own.get("bias"))
            case "hardtanh" | "relu" if "max_val" in settings:
                return stack.clipped(settings["min_val"], settings["max_val"])
            case "prelu" | "leakyrelu":
                return stack.leaky(own.get("weight", settings.get("negative_slope", LEAK)))
            case "gelu" if settings.get("approximate") == "tanh":
                return stack.activated("gelu_tanh")
            case kind if kind in FUNCTIONS and self.is_usual:
                return stack.activated(FUNCTIONS[kind])
            case "batchnorm" if "running_mean" in own:
                stack = stack.standardised(own["running_mean"], own["running_var"], settings["eps"])
            case "layernorm":
                stack = stack.layer_normed(settings["eps"])
            case _:
                raise self.refusal()
        return stack.scaled(own.get("weight", 1.0), own.get("bias", 0.0))

    def refusal(self) -> InputError:
        factored = " under spectral norm, weight norm or pruning" * (self.kind == "linear")
        name = listed([self.dotted.rpartition(".")[2]])
        return InputError(f"its {name} layer{factored} cannot be read as it is set up. {EXPORT}")


def _in_turn(steps: Mapping[str, Module], contents: Contents) -> tuple[Stack, bool]:
    """The modules run one after another, and whether the last is a softmax."""
    stack, names = Stack(), list(steps)
    chooses = steps[names[-1]].kind in _SOFTMAX
    for name in names[: -1 if chooses else None]:
        inside = (item for item in contents.arrays.items() if item[0].rpartition(".")[0] == name)
        stack = steps[name].after(stack, {key.rpartition(".")[2]: a for key, a in inside})
    return (stack.softmax() if chooses else stack), chooses


def read_model(contents: Contents, modules: Mapping[str, Module]) -> Contents:
    """A Sequential states all that it does. Another class may keep its layers in Sequentials.

    Failing that, the model is bare weights, and the classes that it holds are hints.
    """
    contents = replace(contents, format="PyTorch model")
    holders = {name.rpartition(".")[0] for name in modules if name}
    steps = {
        name: module
        for name, module in modules.items()
        if name not in holders and module.kind not in _PASSIVE and "loss" not in module.kind
        if not IDLE.search(name)
    }
    kinds = "".join(
        "L" if m.kind == "linear" else "" if m.kind in _NORMS else "a" for m in steps.values()
    )
    exact = all(modules[name].kind == "sequential" for name in holders & modules.keys())
    lined_up = all(
        module.kind == "linear" or modules.get(name.rpartition(".")[0], module).kind == "sequential"
        for name, module in steps.items()
    )
    rest = [
        name
        for name, array in contents.arrays.items()
        if array.ndim and name.rpartition(".")[0] not in steps
        if not IDLE.search(name) or len(array) == INPUTS
    ]
    starts = [m for m in steps.values() if m.settings.get("in_features") == INPUTS]
    plain = "LL" not in kinds and "aa" not in kinds.rstrip("a") and not starts[1:]
    if "L" in kinds and lined_up and not rest and (exact or plain):
        try:
            stack, chooses = _in_turn(steps, contents)
            found = described(contents.format, stack, chooses=chooses, spread=not exact)
        except InputError:
            if exact:
                raise
        else:
            note = ("Assumed that its own code only runs its layers in turn.",) * (not exact)
            return replace(found, notes=(*contents.notes, *note))
    for name, module in steps.items():
        weighted = any(key.startswith(f"{name}.") for key in contents.arrays)
        known = module.kind in FUNCTIONS and module.is_usual and "max_val" not in module.settings
        usual_norm = module.kind in _NORMS and weighted and module.settings.get("eps") == 1e-5
        layer = weighted and (module.kind == "linear" or module.kind == module.dotted)
        if not (known or usual_norm or layer or module.kind in _SOFTMAX):
            raise module.refusal()
    return replace(contents, names=tuple(module.dotted for module in steps.values()))
