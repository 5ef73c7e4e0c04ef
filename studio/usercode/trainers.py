"""A user's trainer: what the studio knows of it without running it, and how it is run.

The form, configs and stored runs see only a stand-in, made from a description in plain data.
"""

import inspect
import random
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, create_model

from studio.consent import is_code, require
from studio.errors import InputError, StudioError
from studio.halt import NEVER, Halt
from studio.options import Kind, Listed, option
from studio.seeds import FIRST_TRAINING, Purpose, generator
from studio.sim.simulator import Simulator
from studio.task import Episodes
from studio.trainers import TRAINERS
from studio.trainers.base import Curve, State, Step, Trainer, TrainerOptions
from studio.typed import check_name, find_name
from studio.usercode.host import Host, Watchdog
from studio.usercode.source import Source, return_place

ENTRY_POINTS = "lander_studio.trainers"

type AnyTrainer = type[Trainer[Any]]


class _OptionRecord(BaseModel):
    key: str
    title: str
    help: str
    kind: Kind
    default: Any
    main: bool
    optional: bool
    choices: tuple[str, ...]
    bounds: dict[Literal["ge", "gt", "le", "lt"], int | float]
    whole: bool

    def field(self) -> tuple[Any, Any]:
        kinds: dict[Kind, Any] = {"bool": bool, "int": int, "float": float, "text": str}
        kind, default = kinds.get(self.kind), self.default
        if self.kind == "choice":
            kind = Literal[self.choices]
        if self.kind == "list":
            kind = Annotated[tuple[int, ...] if self.whole else tuple[float, ...], Listed]
            default = None if default is None else tuple(default)
        limits: dict[str, Any] = {**self.bounds}  # type: ignore[dict-item]
        declared = option(default, self.title, self.help, main=self.main, **limits)
        return kind | None if self.optional else kind, declared  # type: ignore[operator]


class Description(BaseModel):
    sentence: str
    unit: str
    landers: tuple[Literal["discrete", "continuous"], ...]
    curves: tuple[Curve, ...]
    takes_ancestor: bool
    options: tuple[_OptionRecord, ...]

    @staticmethod
    def of(kind: AnyTrainer) -> Description:
        return Description(
            sentence=(kind.__doc__ or kind.__name__).strip().partition("\n")[0].removesuffix("."),
            unit=kind.unit,
            landers=kind.landers,
            curves=kind.curves,
            takes_ancestor=kind.takes_ancestor,
            options=[vars(item) for item in kind.Options.declared()],
        )


class StandIn(Trainer[Any]):
    """Checks settings as the trainer that it describes would, but cannot train."""

    description: ClassVar[Description]

    def start(self, simulator: Simulator) -> State:
        raise NotImplementedError

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        raise NotImplementedError


@cache
def _stand_in(text: str) -> type[StandIn]:
    """Equal descriptions give one class, so that equal configs compare equal."""
    about = Description.model_validate_json(text)
    fields: dict[str, Any] = {item.key: item.field() for item in about.options}
    declared = {key: getattr(about, key) for key in ("unit", "landers", "curves", "takes_ancestor")}
    options = create_model("OwnOptions", __base__=TrainerOptions, **fields)
    return type("Own", (StandIn,), {**declared, "Options": options, "description": about})


_known: dict[str, type[StandIn]] = {}


def remember(name: str, description: str, *, replace: bool = False) -> None:
    """Take a description, as JSON, for the trainer of this name or path."""
    if replace or name not in _known:
        _known[name] = _stand_in(description)


@cache
def installed() -> dict[str, EntryPoint]:
    """The trainers that other packages offer, none of them imported."""
    return {
        each.name: each for each in entry_points(group=ENTRY_POINTS) if each.name not in TRAINERS
    }


def trainer_name(given: object) -> str:
    """One of the studio's, an installed one, or the absolute path of a `.py` file."""
    if is_code(given):
        return str(Path(str(given)).resolve())
    known = find_name(given, [*TRAINERS, *_known])
    return known or check_name("trainer", given, [*TRAINERS, *installed()], "trainer")


def find_trainer(name: str) -> AnyTrainer:
    """For a user's trainer that nothing has described yet, this runs its code in a worker."""
    if name not in TRAINERS and name not in _known:
        describe(name)
    return TRAINERS.get(name) or _known[name]


def describe(name: str, halt: Halt = NEVER) -> None:
    """Learn what the code says now."""
    if is_code(name):
        Source.read(Path(name))  # A mistyped name should say so, not ask for consent.
    host = Host(partial(_Describer, name), code_paths(name))
    try:
        remember(name, host.call("describe", halt=halt), replace=True)
    finally:
        host.close()


def code_paths(name: str) -> list[Path]:
    """The file that a trainer is in, once it is known that it may run."""
    if is_code(name):
        return [require(Path(name))]
    entry = installed().get(name)
    if not (entry and entry.dist):
        raise InputError(f"The trainer {name} is not installed.", key="trainer")
    stem = Path(str(entry.dist.locate_file(entry.module.replace(".", "/"))))
    return [stem.with_suffix(".py"), stem / "__init__.py"]


class _Describer:
    def __init__(self, name: str, _: Watchdog) -> None:
        self._name = name

    def describe(self) -> str:
        return description_of(load_trainer(self._name), self._name)


def description_of(kind: AnyTrainer, name: str) -> str:
    if not (isinstance(kind, type) and issubclass(kind, Trainer)):
        raise InputError(f"{name} is not a subclass of studio.Trainer.", key="trainer")
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(
            f"In {name}, {kind.__name__} needs {' and '.join(missing)}.", key="trainer"
        )
    try:
        return Description.of(kind).model_dump_json()
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        message = f"In {name}, {kind.__name__} is declared wrongly. {error}"
        raise InputError(message, key="trainer") from None


def load_trainer(name: str) -> AnyTrainer:
    """Runs the code in this process."""
    if not is_code(name):
        try:
            return installed()[name].load()
        except Exception as error:
            raise InputError(
                f"The trainer {name} did not load: {error!r}.", key="trainer"
            ) from None
    module = Source.read(Path(name)).run()
    own = (kind for _, kind in inspect.getmembers(module, inspect.isclass))
    found = {k for k in own if issubclass(k, Trainer) and k.__module__ == module.__name__}
    leaves = [kind for kind in found if not found & {*kind.__subclasses__()}]
    if len(leaves) != 1:
        raise InputError(
            f"{name} must define one subclass of studio.Trainer, and has {len(leaves)}.",
            key="trainer",
        )
    return leaves[0]


class Guarded(Trainer[Any]):
    """Holds a user's trainer to the rules that make pausing and scoring sound.

    Each call has a fresh instance, its own copy of the state and seeded global generators, so an
    interrupted run cannot differ from an unbroken one.
    """

    def __init__(self, kind: AnyTrainer, stand_in: Trainer[Any]) -> None:
        vars(self).update(vars(stand_in))
        self._kind, self.options = kind, kind.Options.picked(stand_in.options.model_dump())

    def start(self, simulator: Simulator) -> State:
        return self._checked_state(self._fresh(0).start(simulator), "start")

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        copy = {key: array.copy() for key, array in state.items()}
        step = self._fresh(iteration + 1).step(copy, iteration, simulator)
        if not isinstance(step, Step):
            raise self._fault("step", f"{step!r:.60}, not a Step")
        if not (isinstance(step.episodes, Episodes) and len(step.episodes)):
            raise self._fault("step", "a Step without the episodes that the simulator gave it")
        if step.episodes.seeds.min() < FIRST_TRAINING:
            raise self._fault("step", "episodes on seeds that test or validate. Use self.seeds")
        candidates = step.candidates
        if not (isinstance(candidates, tuple | list) and candidates) or not all(
            hasattr(each, "kind") and each.continuous == self.task.continuous for each in candidates
        ):
            wanted = f"a tuple of the studio's policies for the {self.task.actions} lander"
            raise self._fault("step", f"candidates that are not {wanted}")
        for name, value in step.metrics.items():
            if not (str(name).isidentifier() and isinstance(value, int | float | np.number)):
                raise self._fault("step", f"the metric {name!r}, which is not a name and a number")
        return replace(step, state=self._checked_state(step.state, "step"))

    def _fresh(self, turn: int) -> Trainer[Any]:
        seed = int(generator(self.seed, Purpose.FEATURES, turn).integers(2**32))
        random.seed(seed)
        np.random.seed(seed)
        return self._kind(self.options, self.task, self.seed, self.ancestor)

    def _checked_state(self, state: object, method: str) -> State:
        if not (isinstance(state, Mapping) and all(isinstance(key, str) for key in state)):
            raise self._fault(method, f"the state {state!r:.60}, not a dict of arrays by name")
        arrays = {}
        for key, value in state.items():
            try:
                arrays[key] = np.array(value, order="C")
            except ValueError:
                arrays[key] = np.array(None)
            if arrays[key].dtype.kind not in "biuf":
                raise self._fault(method, f"a state whose {key!r} is not an array of numbers")
            if np.isnan(arrays[key]).any():
                raise self._fault(method, f"a state with NaN in {key!r}")
        return arrays

    def _fault(self, method: str, what: str) -> StudioError:
        where = return_place(getattr(self._kind, method), self._kind.__name__)
        return StudioError(f"{where}: {method} returned {what}.")
