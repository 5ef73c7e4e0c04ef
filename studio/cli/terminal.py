"""Progress on stderr, results on stdout, and Ctrl-C as a pause."""

import json
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, Literal, NoReturn

from studio.lab.warmup import ensure_compiled, is_compiled
from studio.sim.engine import Halt

LOG_SECONDS = 2.0  # between lines of progress, where stderr is not a terminal


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def report(as_json: bool, fields: Mapping[str, Any], text: str) -> None:
    print(json.dumps(fields) if as_json else text)


def paused(folder: Path) -> NoReturn:
    say(f'Paused. Go on with: lander-studio resume "{folder}"')
    sys.exit(130)


def compile_first(stage: Literal["flying", "training"], halt: Halt) -> None:
    if not is_compiled(stage):
        say("Compiling for this processor. This happens once, and takes up to half a minute.")
        ensure_compiled(stage, halt)


@contextmanager
def halt_on_interrupt() -> Iterator[Halt]:
    """Ctrl-C and a polite kill set the halt, so that work stops at a checkpoint."""
    halt, signals = Halt(), (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: halt.set()) for number in signals]
    try:
        yield halt
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yields a function that takes the share done and a line of status."""
    if not sys.stderr.isatty():
        logged = -inf

        def log(done: float, status: str) -> None:
            nonlocal logged
            if monotonic() - logged > LOG_SECONDS:
                logged = monotonic()
                say(f"{done:4.0%} {status}")

        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda done, status: bar.update(task, completed=done, description=status)
