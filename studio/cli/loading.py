"""Ctrl-C while a command's modules load."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quit_on_interrupt() -> Iterator[None]:
    """There is nothing to save yet, and an import may swallow a KeyboardInterrupt."""
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
