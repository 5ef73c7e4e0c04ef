"""`presets`."""

import json
import textwrap
from typing import Annotated

import typer

from studio.cli.encoding import as_ascii
from studio.lab import config


def presets(
    name: Annotated[str | None, typer.Argument(help="A preset whose options to explain.")] = None,
) -> None:
    """List the presets, or one preset's options as a config file."""
    if name is None:
        width = max(map(len, config.presets()))
        for preset in config.presets().values():
            print(f"{preset.name:{width}}  {preset.title}. {preset.description}")
        return
    chosen = config.make_config({"preset": name})
    settings = chosen.settings()
    print(f'preset = "{chosen.preset}"')
    for option in (option for group in chosen.groups for option in group.declared()):
        help = f"{option.help} Allowed: {option.allowed}." if option.allowed else option.help
        help = as_ascii(help)  # Windows redirects in its code page, and TOML is UTF-8.
        print("", *textwrap.wrap(help, 98, initial_indent="# ", subsequent_indent="# "), sep="\n")
        given = option.key in settings
        print(
            f"{option.key} = {json.dumps(settings[option.key])}" if given else f"# {option.key} ="
        )
