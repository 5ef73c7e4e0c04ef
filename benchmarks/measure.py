"""Runs whole processes with data folders of their own, and prints rows of figures."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter, time
from typing import Any

import psutil

STUDIO = (sys.executable, "-m", "studio")


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The peak resident memory of the process and its workers together."""
    result: Any
    """The JSON that it printed, if any."""


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def measure(*command: object, **variables: str) -> Measured:
    with scratch() as folder, (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        variables |= {"LANDER_STUDIO_DATA": str(folder / "data"), "LAUNCHED": str(time())}
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            variables["QT_QPA_PLATFORM"] = "offscreen"
        began, peak = perf_counter(), 0
        process = subprocess.Popen(
            [*map(str, command)], stdout=out, stderr=err, env=os.environ | variables
        )
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.2)
        seconds, printed = perf_counter() - began, (folder / "out").read_text()
        if process.returncode:
            sys.exit(f"{command} failed:\n{(folder / 'err').read_text()}")
    return Measured(seconds, peak / 1e6, json.loads(printed) if printed.startswith("{") else None)


def command(*arguments: object) -> Measured:
    """Run `lander-studio`."""
    return measure(*STUDIO, *arguments)


def call(function: Callable[..., object], *arguments: object, **variables: str) -> Measured:
    """Run one of the benchmarks' functions in a new interpreter."""
    program = (
        f"import json; from {function.__module__} import {function.__name__} as f; "
        f"print(json.dumps(f(*{arguments!r})))"
    )
    return measure(sys.executable, "-c", program, **variables)


def assignments(**settings: object) -> list[str]:
    return [f"--set={key}={value}" for key, value in settings.items()]


def spread(values: list[float], digits: int = 1) -> str:
    """The median, then the range."""
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def row(*cells: object) -> None:
    """A line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
