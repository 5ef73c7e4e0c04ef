"""A run's complete settings, and the presets and files that they come from.

Settings are one flat mapping wherever users meet them: in TOML files, `--set` and sweep axes.
"""

import json
import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w

from studio.consent import ConsentNeeded, is_code
from studio.errors import InputError
from studio.files import explained, resource
from studio.lab.budget import BUDGET_KEYS, Settings, Stop, over_preset, overlay
from studio.objective import Objective
from studio.options import Options, When, keyed, option
from studio.task import Task
from studio.trainers import TRAINERS
from studio.trainers.base import TrainerOptions
from studio.typed import OFF, check_name, find_name, is_off, reads_two_ways
from studio.usercode.trainers import (
    AnyTrainer,
    StandIn,
    find_trainer,
    installed,
    remember,
    trainer_name,
)

DEFAULT_PRESET = "ga"
MAX_CONFIG_BYTES = 1_000_000
FILE_KEYS = {"start_from": "start.genome", "reward": "reward.py", "trainer": "trainer.py"}
"""The settings that can name a file, each with the name of a run's own copy."""
LIVE = "python:"
"""Begins the setting for a function or class that was passed from Python, and so is in no file."""
_NAMING_KEYS = ("preset", "trainer", "start_from", "reward")


class RunOptions(Options):
    seed: int = option(
        0,
        "Seed",
        "The same seed and settings give the same run, on one kind of processor.",
        main=True,
        ge=0,
        le=2**63 - 1,
    )
    engine: Literal["fast", "gymnasium"] = option(
        "fast",
        "Engine",
        "Train on the compiled simulator, or far more slowly on Gymnasium itself. The score comes "
        "from Gymnasium either way.",
    )
    validation_episodes: int = option(
        256,
        "Validation episodes",
        "A challenger must beat the champion's mean over this many episodes, which training never "
        "sees.",
        ge=8,
        le=100_000,
    )
    validate_every: int = option(
        1, "Validate every", "Iterations between challenges to the champion.", ge=1, le=10_000
    )
    snapshot_every: int = option(
        10,
        "Snapshot every",
        "Evolution: generations between saved copies of the fittest genome.",
        only_if=When("in evolution", lambda s: find_trainer(s["trainer"]).unit == "generation"),
        ge=1,
        le=10**6,
    )


@dataclass(frozen=True)
class Config:
    preset: str
    trainer: str
    run: RunOptions
    task: Task
    options: TrainerOptions
    objective: Objective
    stop: Stop
    start_from: str | None = None
    """The pilot that evolution continues from, as a path or a bundled name."""
    reward: str | None = None
    """The user's reward function, as the path of its file."""

    def __reduce__(self) -> tuple[Any, ...]:
        kind = self.kind  # A stand-in's classes exist only in this process.
        about = kind.description.model_dump_json() if issubclass(kind, StandIn) else None
        return _unpickled, (self.settings(), about)

    @property
    def kind(self) -> AnyTrainer:
        """Its trainer's class, or for a user's trainer a stand-in."""
        return find_trainer(self.trainer)

    @property
    def defaults(self) -> Preset:
        return _preset(self.preset, self.trainer)

    @property
    def files(self) -> dict[str, Path]:
        """Those that its settings name, by key."""
        named = {key: getattr(self, key) for key in FILE_KEYS}
        return {k: Path(v) for k, v in named.items() if is_code(v) or (v and k == "start_from")}

    @property
    def groups(self) -> tuple[Options, ...]:
        return self.task, self.options, self.objective, self.stop, self.run

    def settings(self) -> dict[str, Any]:
        """Every setting, as a file holds it. A budget or a file that is off is left out."""
        values = {key: getattr(self, key) for key in _NAMING_KEYS}
        for group in self.groups:
            values |= group.model_dump(mode="json")
        return {
            key: OFF if value is None else value
            for key, value in values.items()
            if value is not None or key not in (*BUDGET_KEYS, *FILE_KEYS)
        }

    def recipe(self) -> dict[str, Any]:
        """The settings that make it this run and no other: all but when it stops."""
        return {k: v for k, v in self.settings().items() if k not in Stop.model_fields}

    def changed(self, changes: Settings) -> Config:
        return make_config(self.settings(), Task.with_implied(changes))

    @classmethod
    def parse(cls, settings: Settings) -> Self:
        """From these settings alone. `make_config` lays them over their preset."""
        values = dict(settings)
        named, trainer, start_from, reward = (values.pop(key, None) for key in _NAMING_KEYS)
        preset = _preset(named, trainer := trainer_name(trainer))
        if not isinstance(start_from, str | None):
            raise InputError(
                f"Option start_from cannot be {start_from!r} (it should be a path).",
                key="start_from",
            )
        models: list[Any] = [RunOptions, Task, find_trainer(trainer).Options, Objective, Stop]
        known = [*_NAMING_KEYS, *(key for model in models for key in model.model_fields)]
        if taken := [key for key, count in Counter(known).items() if count > 1]:
            raise InputError(
                f"{trainer} has an option {taken[0]}, and so does every run. Rename it.",
                key="trainer",
            )
        for key in values:
            check_name(f"{Path(trainer).name} option", key, known)
        run, task, options, objective, stop = (model.picked(values) for model in models)
        if all(getattr(stop, key) is None for key in BUDGET_KEYS):
            raise InputError(
                "A run needs a budget: give it iterations, episodes, steps or a time limit.",
                key=next(key for key in BUDGET_KEYS if key in preset.settings),
            )
        files = None if is_off(start_from) else start_from, _reward(reward)
        return cls(preset.name, trainer, run, task, options, objective, stop, *files)


def _unpickled(settings: Settings, description: str | None) -> Config:
    if description:
        remember(settings["trainer"], description)
    return Config.parse(settings)


def _reward(given: object) -> str | None:
    if is_code(given):
        return str(Path(str(given)).resolve())
    if is_off(given) or str(given).startswith(LIVE):
        return None if is_off(given) else str(given)
    raise InputError(f"Option reward cannot be {given!r} (it should be a .py file).", key="reward")


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    settings: Settings
    title: str = ""
    family: str = "Your own"


@cache
def presets() -> dict[str, Preset]:
    """By name, in the order of their trainers. Each trainer's namesake comes first."""
    found = []
    for path in sorted(resource("presets").glob("*.toml"), key=lambda path: path.stem):
        settings = read_settings(path)
        words = {key: settings.pop(key) for key in ("title", "family") if key in settings}
        found.append(Preset(path.stem, settings.pop("description"), settings, **words))
    found.sort(key=lambda p: (list(TRAINERS).index(p.settings["trainer"]), p.name not in TRAINERS))
    return {preset.name: preset for preset in found}


def by_family(listed: Iterable[Preset]) -> dict[str, list[Preset]]:
    families: dict[str, list[Preset]] = {}
    for preset in listed:
        families.setdefault(preset.family, []).append(preset)
    return families


def _preset(name: object, trainer: str) -> Preset:
    """A user's trainer is its own preset, called after its file."""
    if not issubclass(kind := find_trainer(trainer), StandIn):
        return presets()[check_name("preset", name or trainer, presets(), "preset")]
    title = Path(str(name) if is_code(name) else trainer.removeprefix(LIVE)).name
    settings = {"trainer": trainer, "actions": kind.landers[-1], "iterations": 100}
    return Preset(title, kind.description.sentence, settings)


def make_config(*layers: Settings) -> Config:
    """Lay settings over the preset that they name, and check them."""
    settings = overlay(*layers)
    name, trainer = settings.get("preset"), settings.get("trainer")
    if trainer is None and not find_name(name := name or DEFAULT_PRESET, presets()):
        is_own = is_code(name) or find_name(name, installed())
        trainer = name if is_own else check_name("preset", name, presets(), "preset")
    preset = _preset(name, trainer_name(trainer) if trainer else "ga")
    return Config.parse(over_preset(preset.settings, settings) | {"preset": preset.name})


def _real(text: str) -> float | str:
    """The studio never writes 1.000, and a person may mean a thousand. Its option will tell."""
    return text if reads_two_ways(text) and text.endswith("0") else float(text)


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, unchecked. Files that they name beside it become absolute."""
    with explained("open", path), path.open("rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"Cannot open {path}: it is over 1 MB, the limit for a config file.")
    try:
        # JSON's rule for byte order marks covers what Windows editors and shells write.
        text = content.decode(json.detect_encoding(content), "replace")
        settings = keyed(tomllib.loads(text, parse_float=_real))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"Cannot open {path}: it is not a TOML config. {error}.") from error
    if not settings:
        raise InputError(f"Cannot open {path}: it holds no settings.")
    if isinstance(axes := settings.get("axes"), dict):
        settings["axes"] = keyed(axes)
    for key in [*FILE_KEYS] if "trainer" in settings else [*FILE_KEYS, "preset"]:
        name = settings.get(key)
        is_path = is_code(name) or (
            key == "start_from" and isinstance(name, str) and not is_off(name)
        )
        if is_path and (beside := path.parent / str(name)).exists():
            settings[key] = str(beside.resolve())
    return settings


def read_config(path: Path, changes: Settings | None = None) -> Config:
    settings = read_settings(path)
    if "axes" in settings:
        raise InputError(f"{path} has axes, so it is a sweep's config: use `lander-studio sweep`.")
    try:
        return make_config(settings, Task.with_implied(changes or {}))
    except ConsentNeeded:
        raise
    except InputError as error:
        raise InputError(f"With {path}: {error}", key=error.key) from error


def dump_settings(settings: Settings) -> bytes:
    return tomli_w.dumps({k: OFF if v is None else v for k, v in settings.items()}).encode()
