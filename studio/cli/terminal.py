"""Progress on stderr, results on stdout, and Ctrl-C as a pause."""

import json
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from studio.halt import Halt
from studio.lab.warmup import Job, compile_status, ensure_compiled, is_compiled
from studio.progress_bar import progress_bar


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def report(as_json: bool, fields: Mapping[str, Any], text: str) -> None:
    print(json.dumps(fields) if as_json else text)


def paused(folder: Path) -> NoReturn:
    say(f'Paused. Go on with: lander-studio resume "{folder}"')
    sys.exit(130)


def compile_first(job: Job, halt: Halt) -> None:
    if not is_compiled(job):
        with progress_bar() as show:
            ensure_compiled(job, halt, lambda: show(*compile_status(job)))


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
