"""A run's complete settings, and the presets and files that they come from.

Settings are one flat mapping wherever users meet them: in TOML files, `--set` and sweep axes.
"""

import difflib
import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w

from studio.errors import InputError
from studio.files import explained, resource
from studio.options import Options, option
from studio.task import Task
from studio.trainers import TRAINERS
from studio.trainers.base import TrainerOptions

type Settings = Mapping[str, Any]

DEFAULT_PRESET = "ga"
MAX_CONFIG_BYTES = 1_000_000
BUDGET_KEYS = ("iterations", "episodes", "steps", "max_seconds")
_NAMING_KEYS = ("preset", "trainer", "start_from")


class RunOptions(Options):
    seed: int = option(
        0,
        "Seed",
        "The same seed and settings always give the same run.",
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
        ge=1,
        le=10**6,
    )


class Stop(Options):
    """When a run ends: at the first of these that it reaches."""

    iterations: int | None = option(
        None, "Iterations", "Stop after this many generations or blocks.", main=True, ge=1, le=10**9
    )
    episodes: int | None = option(
        None, "Episodes", "Stop after this many training episodes.", main=True, ge=1, le=10**12
    )
    steps: int | None = option(
        None, "Steps", "Stop after this many environment steps.", ge=1, le=10**15
    )
    max_seconds: float | None = option(
        None, "Time limit", "Stop after training for this many seconds.", gt=0, le=10**7
    )
    until: float | None = option(
        None,
        "Until score",
        "Stop early, once the champion's validation mean clears this by a safe margin.",
        ge=-10_000,
        le=400,
    )


@dataclass(frozen=True)
class Config:
    preset: str
    trainer: str
    run: RunOptions
    task: Task
    options: TrainerOptions
    stop: Stop
    start_from: str | None = None
    """The pilot that evolution continues from, as a path or a bundled name."""

    @property
    def groups(self) -> tuple[Options, ...]:
        return self.task, self.options, self.stop, self.run

    def settings(self) -> dict[str, Any]:
        values = {key: getattr(self, key) for key in _NAMING_KEYS}
        for group in self.groups:
            values |= group.model_dump(mode="json")
        return {key: value for key, value in values.items() if value is not None}

    def changed(self, changes: Settings) -> Config:
        return make_config(self.settings(), changes)

    @classmethod
    def _parse(cls, values: dict[str, Any]) -> Self:
        preset, trainer, start_from = (values.pop(key, None) for key in _NAMING_KEYS)
        check_name("trainer", trainer, TRAINERS)
        if not isinstance(start_from, str | None):
            raise InputError(f"Option start_from cannot be {start_from!r} (it should be a path).")
        models: list[Any] = [RunOptions, Task, TRAINERS[trainer].Options, Stop]
        known = [*_NAMING_KEYS, *(key for model in models for key in model.model_fields)]
        for key in values:
            check_name(f"{trainer} option", key, known)
        run, task, options, stop = (
            model.parse({key: values[key] for key in model.model_fields if key in values})
            for model in models
        )
        return cls(preset, trainer, run, task, options, stop, start_from)


def check_name(kind: str, name: object, known: Any) -> None:
    if isinstance(name, str) and name in known:
        return
    nearest = difflib.get_close_matches(str(name).lower(), known, 1)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(known)}."
    raise InputError(f"There is no {kind} named {name!r:.80}. {hint}")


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


def overlay(*layers: Settings) -> dict[str, Any]:
    """Later settings win, and None is no setting. A budget replaces any earlier budget."""
    values: dict[str, Any] = {}
    for layer in layers:
        given = {key: value for key, value in layer.items() if value is not None}
        if given.keys() & BUDGET_KEYS:
            values = without_budget(values)
        values |= given
    return values


def without_budget(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in BUDGET_KEYS}


def make_config(*layers: Settings) -> Config:
    """Lay settings over the preset that they name, and check them."""
    settings = overlay(*layers)
    preset = settings.setdefault("preset", settings.get("trainer", DEFAULT_PRESET))
    check_name("preset", preset, presets())
    return Config._parse(overlay(presets()[preset].settings, settings))


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, unchecked. A `start_from` beside the file becomes absolute."""
    with explained("open", path), path.open("rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"Cannot open {path}: it is over 1 MB, the limit for a config file.")
    try:
        # JSON's rule for byte order marks covers what Windows editors and shells write.
        settings = tomllib.loads(content.decode(json.detect_encoding(content), "replace"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"Cannot open {path}: it is not a TOML config. {error}.") from error
    if not settings:
        raise InputError(f"Cannot open {path}: it holds no settings.")
    if isinstance(name := settings.get("start_from"), str) and (path.parent / name).exists():
        settings["start_from"] = str((path.parent / name).resolve())
    return settings


def read_config(path: Path, changes: Settings | None = None) -> Config:
    settings = read_settings(path)
    if "axes" in settings:
        raise InputError(f"{path} has axes, so it is a sweep's config: use `lander-studio sweep`.")
    try:
        return make_config(settings, changes or {})
    except InputError as error:
        raise InputError(f"With {path}: {error}") from error


def dump_settings(settings: Settings) -> bytes:
    return tomli_w.dumps(dict(settings)).encode()
