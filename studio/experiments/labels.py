"""Names for settings that say what sets each apart from the others, such as `population 64`."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from studio.consent import is_code
from studio.lab.budget import BUDGET_KEYS, Settings
from studio.lab.config import FILE_KEYS, Config, make_config, presets
from studio.task import Task
from studio.typed import is_off

_UNITS = {"max_seconds": "seconds"}


def shown(value: object) -> str:
    """A setting, as users would type it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def brief(key: str, value: object) -> str:
    """A value with no commas in it, to stand in a list of them."""
    if value and (key in FILE_KEYS or is_code(value)):
        return Path(str(value)).stem
    return shown(value).replace(", ", "x") or "none"


def differences(settings: Sequence[Settings], configs: Sequence[Config]) -> list[dict[str, Any]]:
    """What sets each apart. Between presets, that is the name and whatever departs from it."""
    families: dict[str, list[Settings]] = {}
    for each in settings:
        families.setdefault(each["preset"], []).append(each)
    within = {preset: _varying(members) for preset, members in families.items()}
    if len(families) == 1:
        (keys,) = within.values()
        return [{k: each.get(k) for k in keys if k in each or k in FILE_KEYS} for each in settings]
    across = _varying(settings, shared_only=True)

    across = [key for key in across if key != "trainer"]

    def own(each: Settings, config: Config) -> dict[str, Any]:
        usual, varying = _usual(config), within[each["preset"]]
        keys = (k for k in each if k in varying or (k in across and each[k] != usual.get(k)))
        return {"preset": each["preset"]} | {key: each[key] for key in keys}

    return list(map(own, settings, configs, strict=True))


def departures(config: Config) -> dict[str, Any]:
    """Its preset's name, and what it changes of that preset."""
    settings, usual = config.settings(), _usual(config)
    changed = {key for key, value in settings.items() if value != usual.get(key)}
    if any(settings.get(key) != usual.get(key) for key in BUDGET_KEYS):
        changed.update(BUDGET_KEYS)
    changed.update(Task.implied_by(changed))
    preset = config.preset if config.preset in presets() else config.trainer
    return {"preset": preset} | {key: value for key, value in settings.items() if key in changed}


def label(different: Settings) -> str:
    words = (
        Path(value).name if key == "preset" else f"{key.replace('_', ' ')} {brief(key, value)}"
        for key, value in different.items()
    )
    return ", ".join(words)


def distinct(labels: Sequence[str]) -> list[str]:
    """The same, with a number after any that came before."""
    seen: Counter[str] = Counter()
    names = []
    for text in labels:
        seen[text] += 1
        names.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return names


def budget_text(settings: Settings) -> str:
    limits = [f"{settings[k]:,.12g} {_UNITS.get(k, k)}" for k in BUDGET_KEYS if settings.get(k)]
    until = "" if is_off(settings.get("until")) else f", or until {shown(settings['until'])}"
    patience = "" if is_off(settings.get("patience")) else f", patience {settings['patience']}"
    return " or ".join(limits) + until + patience


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def _varying(settings: Sequence[Settings], *, shared_only: bool = False) -> list[str]:
    """With `shared_only`, an option that a trainer lacks is no difference."""
    keys = dict.fromkeys(key for names in dict.fromkeys(map(tuple, settings)) for key in names)

    def varies(key: str) -> bool:
        own = shared_only and key not in (*BUDGET_KEYS, *FILE_KEYS)
        values = [each.get(key) for each in settings if key in each or not own]
        return values.count(values[0]) < len(values)

    return [key for key in keys if key != "seed" and varies(key)]


def _usual(config: Config) -> Settings:
    """The settings of its preset. A user's trainer is its own."""
    if config.preset in presets():
        return _preset(config.preset)
    return make_config({"trainer": config.trainer}).settings() | {"preset": config.preset}


@cache
def _preset(name: str) -> Settings:
    return make_config({"preset": name}).settings()
