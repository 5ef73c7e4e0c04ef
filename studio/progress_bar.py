"""A progress bar for a terminal or a notebook, and lines of progress for a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from math import inf
from time import monotonic

type Show = Callable[[float, str], None]
"""Takes the share done and a line of status."""

LOG_SECONDS = 2.0
NOTEBOOK_SECONDS = 0.2


@contextmanager
def progress_bar(*, shown: bool = True, logged: bool = True) -> Iterator[Show]:
    """`logged` says whether to print lines where stderr is no terminal."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if shown and hasattr(shell, "kernel"):
        yield from _in_notebook()
    elif shown and sys.stderr and sys.stderr.isatty():
        yield from _in_terminal()
    else:
        yield _at_most_every(LOG_SECONDS, _log) if shown and logged else lambda *_: None


def _log(done: float, status: str) -> None:
    print(f"{done:4.0%} {status}", file=sys.stderr, flush=True)


def _at_most_every(seconds: float, show: Show) -> Show:
    last = -inf

    def seldom(done: float, status: str) -> None:
        nonlocal last
        if monotonic() - last > seconds:
            last = monotonic()
            show(done, status)

    return seldom


def _in_notebook() -> Iterator[Show]:
    handle = sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)

    def show(done: float, status: str) -> None:
        bar = f'<progress value="{done:.3f}"></progress> {escape(status)}'
        handle.update({"text/html": bar, "text/plain": f"{done:.0%} {status}"}, raw=True)

    try:
        yield _at_most_every(NOTEBOOK_SECONDS, show)
    finally:
        handle.update({"text/plain": ""}, raw=True)


def _in_terminal() -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    console, own_output = Console(stderr=True), sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=own_output) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda done, status: bar.update(task, completed=done, description=status)
