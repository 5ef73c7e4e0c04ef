"""Prints docs/options.md from the options' declarations."""

import json
from collections.abc import Sequence

from studio.lab.budget import Stop
from studio.lab.config import Config, RunOptions, make_config, presets
from studio.objective import Objective
from studio.options import Option
from studio.task import Task
from studio.trainers import TRAINERS

_HEAD = """# Options

<!-- Written by `make docs`. Change an option where it is declared. -->

Every option is a field of the form, a key of a config file, a `--set KEY=VALUE` and a sweep axis.
A column named for a preset holds that preset's value. [Trainers](trainers.md) explains the methods.
"""


def _table(options: Sequence[Option], configs: Sequence[Config]) -> str:
    settings = [config.settings() for config in configs]
    rows = [["Key", *(config.preset for config in configs), "Allowed", "Meaning"]]
    rows.append(["---"] * len(rows[0]))
    for option in options:
        values = (json.dumps(each[option.key]) if option.key in each else "" for each in settings)
        rows.append([f"`{option.key}`", *values, option.allowed, option.help])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def reference() -> str:
    configs = [make_config({"preset": name}) for name in presets()]
    sections = {
        "The lander and its world": _table(Task.declared(), configs),
        "The reward": _table(Objective.declared(), configs[:1]),
        "When to stop": _table(Stop.declared(), configs),
        "The run": _table(RunOptions.declared(), configs),
    }
    for name, trainer in TRAINERS.items():
        own = [config for config in configs if config.trainer == name]
        sections[f"Trainer `{name}`"] = _table(trainer.Options.declared(), own)
    return _HEAD + "".join(f"\n## {title}\n\n{table}" for title, table in sections.items())


if __name__ == "__main__":
    print(reference(), end="")
