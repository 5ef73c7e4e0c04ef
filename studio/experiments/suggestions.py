"""Values worth trying for an option, around the one that it has."""

from contextlib import suppress
from typing import Any

from studio.errors import InputError
from studio.lab.config import Config, presets
from studio.options import Option

_BY_KEY: dict[str, list[Any]] = {
    "gravity": [-11.5, -10.0, -8.0],
    "wind_power": [5.0, 10.0, 20.0],
    "turbulence": [0.5, 1.0, 2.0],
    "until": [200.0, 250.0],
    "optimism": [0.0, 100.0, 200.0],
    "rate_half_life": [500.0, 1500.0, 5000.0],
    "max_seconds": [5.0, 10.0, 20.0],
    "episodes": [1000, 2000, 4000],
    "iterations": [50, 100, 200],
    "steps": [1_000_000, 3_000_000, 10_000_000],
    "seed": [0, 100],
}
_NEAR_ONE = ("discount", "epsilon_decay")


def suggested_presets(config: Config) -> list[str]:
    """This one, and the first of another trainer."""
    others = (p.name for p in presets().values() if p.settings["trainer"] != config.trainer)
    return [config.preset, next(others)]


def suggested(option: Option, config: Config) -> list[Any]:
    allowed = []
    for value in _candidates(option, config.settings().get(option.key)):
        with suppress(InputError):
            config.changed({option.key: value})
            allowed += [value] * (value not in allowed)
    return allowed


def _candidates(option: Option, value: Any) -> list[Any]:
    if option.kind in ("bool", "choice"):
        return list(option.choices or (False, True))
    if option.kind == "list" and not value:
        return [[], [8], [16]]
    if option.kind == "list":
        return [[_scaled(option, item, by) for item in value] for by in (0.5, 1, 2)]
    unset = not isinstance(value, int | float) or not value
    if option.key in _BY_KEY and (unset or option.key in ("gravity", "wind_power", "turbulence")):
        return _BY_KEY[option.key]
    if option.kind == "text":
        return [] if value is None else [value]
    highest = option.bounds.get("le", option.bounds.get("lt"))
    if unset:
        return [0, 1, 10] if option.whole else [0.0, 0.01, 0.1] if highest == 1 else [0.0, 0.5, 1.0]
    if highest == 1 and value >= 0.9 and (value < 1 or option.key in _NEAR_ONE):
        gap = 1 - value or 0.001  # What counts there is the horizon, 1 / (1 - value).
        return sorted({value, *(round(1 - float(f"{gap * by:.1g}"), 8) for by in (4, 0.2))})
    step = 3 if "rate" in option.key and value < 0.5 else 2
    values = [_scaled(option, value, by) for by in (1 / step, 1, step)]
    if highest is not None and values[-1] > highest:
        return [_scaled(option, value, 1 / step**2), *values[:-1]]
    return values


def _scaled(option: Option, value: float, factor: float) -> float:
    if factor == 1:
        return value
    if option.whole:
        return max(round(value * factor), 1)
    return float(f"{value * factor:.{1 if factor in (3, 1 / 3) else 2}g}")
