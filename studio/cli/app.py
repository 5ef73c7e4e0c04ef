"""Finds the command to run. Only that command's module is imported."""

import gc
from importlib import import_module
from pathlib import Path

import typer

from studio import __version__
from studio.cli.encoding import print_in_any_encoding
from studio.cli.loading import quit_on_interrupt

# Each command's module and function.
COMMANDS = {
    "train": ("train", "train"),
    "resume": ("resume", "resume"),
    "sweep": ("sweep", "sweep"),
    "compare": ("compare", "compare"),
    "rank": ("rank", "rank"),
    "evaluate": ("evaluate", "evaluate"),
    "explain": ("explain", "explain"),
    "convert": ("convert", "convert"),
    "replay": ("replay", "replay"),
    "plot": ("plot", "plot"),
    "presets": ("presets", "presets"),
}

HELP = """Train Lunar Lander pilots by evolution or Q-learning, and watch them learn.

Without a command, `lander-studio [PATH]...` opens the window with those genomes, runs or configs.
`lander-studio --version` prints the version."""


def run(arguments: list[str]) -> None:
    print_in_any_encoding()
    first = arguments[0] if arguments else ""
    if first.lower() in COMMANDS and not (first not in COMMANDS and Path(first).exists()):
        first = first.lower()
    if first.lower() == "--version":
        print(f"Lander Studio {__version__}")
        return
    if first not in COMMANDS and not first.startswith("-"):
        _open_window(arguments)
        return
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "token_normalize_func": str.lower},
    )
    app.callback(help=HELP)(lambda: None)
    with quit_on_interrupt():
        for name in [first] if first in COMMANDS else COMMANDS:
            module, function = COMMANDS[name]
            app.command(name)(getattr(import_module(f"studio.cli.{module}"), function))
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    app(arguments, prog_name="lander-studio")


def _open_window(arguments: list[str]) -> None:
    if arguments and arguments[0].isalpha() and not Path(arguments[0]).exists():
        from studio.lab.pilots import bundled_pilots
        from studio.typed import check_name

        check_name("command or file", arguments[0], [*COMMANDS, *bundled_pilots()])
    if "--run-code" in arguments:
        import_module("studio.consent").allow(None)
    import_module("studio.cli.window").open_window([a for a in arguments if a != "--run-code"])
