"""A run's complete settings, and the presets and files that they come from.

Settings are one flat mapping wherever users meet them: in TOML files, `--set` and sweep axes.
"""

import json
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w

from studio.errors import InputError
from studio.files import explained, resource
from studio.lab.budget import BUDGET_KEYS, Settings, Stop, over_preset, overlay
from studio.objective import Objective
from studio.options import Options, When, keyed, option
from studio.task import Task
from studio.trainers import TRAINERS
from studio.trainers.base import TrainerOptions
from studio.trainers.evolution import Evolution
from studio.typed import OFF, check_name, is_off, reads_two_ways

DEFAULT_PRESET = "ga"
MAX_CONFIG_BYTES = 1_000_000
FILE_KEYS = {"start_from": "start.genome"}
"""The settings that name a file, each with the name of a run's own copy."""
_NAMING_KEYS = ("preset", "trainer", "start_from")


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
        only_if=When("in evolution", lambda s: issubclass(TRAINERS[s["trainer"]], Evolution)),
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

    @property
    def groups(self) -> tuple[Options, ...]:
        return self.task, self.options, self.objective, self.stop, self.run

    def settings(self) -> dict[str, Any]:
        """Every setting, as a file holds it. A budget or ancestor that is off is left out."""
        values = {key: getattr(self, key) for key in _NAMING_KEYS}
        for group in self.groups:
            values |= group.model_dump(mode="json")
        return {
            key: OFF if value is None else value
            for key, value in values.items()
            if value is not None or key not in (*BUDGET_KEYS, "start_from")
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
        preset, trainer, start_from = (values.pop(key, None) for key in _NAMING_KEYS)
        trainer = check_name("trainer", trainer, TRAINERS, "trainer")
        preset = check_name("preset", preset or trainer, presets(), "preset")
        if not isinstance(start_from, str | None):
            raise InputError(
                f"Option start_from cannot be {start_from!r} (it should be a path).",
                key="start_from",
            )
        models: list[Any] = [RunOptions, Task, TRAINERS[trainer].Options, Objective, Stop]
        known = [*_NAMING_KEYS, *(key for model in models for key in model.model_fields)]
        for key in values:
            check_name(f"{trainer} option", key, known)
        run, task, options, objective, stop = (model.picked(values) for model in models)
        if all(getattr(stop, key) is None for key in BUDGET_KEYS):
            raise InputError(
                "A run needs a budget: give it iterations, episodes, steps or a time limit.",
                key=next(key for key in BUDGET_KEYS if key in presets()[preset].settings),
            )
        return cls(
            preset,
            trainer,
            run,
            task,
            options,
            objective,
            stop,
            None if is_off(start_from) else start_from,
        )


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    settings: Settings


@cache
def presets() -> dict[str, Preset]:
    """By name, in the order of their trainers."""
    found = []
    for path in sorted(resource("presets").glob("*.toml"), key=lambda path: path.stem):
        settings = read_settings(path)
        found.append(Preset(path.stem, settings.pop("description"), settings))
    found.sort(key=lambda preset: list(TRAINERS).index(preset.settings["trainer"]))
    return {preset.name: preset for preset in found}


def make_config(*layers: Settings) -> Config:
    """Lay settings over the preset that they name, and check them."""
    settings = overlay(*layers)
    named = settings.get("preset", settings.get("trainer", DEFAULT_PRESET))
    settings["preset"] = preset = check_name("preset", named, presets(), "preset")
    return Config.parse(over_preset(presets()[preset].settings, settings))


def _real(text: str) -> float | str:
    """The studio never writes 1.000, and a person may mean a thousand. Its option will tell."""
    return text if reads_two_ways(text) and text.endswith("0") else float(text)


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, unchecked. A `start_from` beside the file becomes absolute."""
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
    name = settings.get("start_from")
    if isinstance(name, str) and not is_off(name) and (path.parent / name).exists():
        settings["start_from"] = str((path.parent / name).resolve())
    return settings


def read_config(path: Path, changes: Settings | None = None) -> Config:
    settings = read_settings(path)
    if "axes" in settings:
        raise InputError(f"{path} has axes, so it is a sweep's config: use `lander-studio sweep`.")
    try:
        return make_config(settings, Task.with_implied(changes or {}))
    except InputError as error:
        raise InputError(f"With {path}: {error}", key=error.key) from error


def dump_settings(settings: Settings) -> bytes:
    return tomli_w.dumps({k: OFF if v is None else v for k, v in settings.items()}).encode()
