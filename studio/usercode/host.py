"""A worker process for a user's code. If that hangs or crashes, the message still has its line."""

import faulthandler
import os
import re
import sys
import tempfile
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import Any

from studio.errors import Halted, StudioError
from studio.halt import NEVER, Halt
from studio.usercode.source import blame, place
from studio.workers import Worker

TIME_LIMIT = 10.0
"""Seconds that a user's code may go without returning or flying a step, unless it sets its own."""
TICK = 0.05
GRACE = 1.0  # seconds for the code to notice a halt
_SIMULATOR = str(Path(__file__).parent.parent / "sim")


class Host:
    """Calls the methods of an object that `make(watchdog)` builds in the worker."""

    def __init__(self, make: Callable[[Watchdog], object], paths: Sequence[Path]) -> None:
        self._paths = paths
        handle, name = tempfile.mkstemp(".txt", "lander-studio-")
        os.close(handle)
        self._dump = Path(name)
        self._worker = Worker(partial(_serve, make, paths, self._dump))
        self.close = weakref.finalize(self, _close, self._worker, self._dump)
        _hosts.add(self)

    def call(self, method: str, *arguments: object, halt: Halt = NEVER) -> Any:
        """Raises `Halted` only if the code ignored the halt, and the worker was ended for it."""
        line, halted = self._worker.connection, None
        try:
            if halt.is_set():
                line.send(None)
            line.send((method, arguments))
            while not line.poll(TICK):
                if halt.is_set() and not halted:
                    halted = time.monotonic()
                    line.send(None)
                if halted and time.monotonic() - halted > TIME_LIMIT:
                    raise EOFError
            result, error = line.recv()
        except EOFError, OSError:
            message = self._last_words()
            self.close()
            raise Halted if halted else StudioError(message) from None
        if error:
            raise error
        return result

    def _last_words(self) -> str:
        """From the stack that `faulthandler` left, which it writes even without the GIL."""
        dump, where = "", " or ".join(map(str, self._paths))
        with suppress(OSError):
            dump = self._dump.read_text("ascii", "replace")
        known = {
            str(path).encode("ascii", "backslashreplace").decode(): path for path in self._paths
        }
        for name, line in re.findall(r'File "(.*)", line (\d+) in', dump):
            if name in known:
                where = place(known[name], line)
                break
        if dump.startswith("Timeout"):
            return (
                f"{where}: the code hung here, and was stopped. If it is only slow, give it more "
                f"than {TIME_LIMIT:g} seconds with a line such as time_limit = 60."
            )
        return f"{where}: the code ended its process, or ran out of memory."


_hosts: weakref.WeakSet[Host] = weakref.WeakSet()


def close_hosts() -> None:
    """End the workers that pilots keep ready. A pilot that flies again starts another."""
    for host in [*_hosts]:
        host.close()


def _close(worker: Worker, dump: Path) -> None:
    worker.close()
    with suppress(OSError):
        dump.unlink()


class Watchdog(Halt):
    """The worker's halt. Each `check` of it is also a sign of life."""

    def __init__(self, line: Connection, paths: Sequence[Path], dump: Path) -> None:
        super().__init__()
        self.rescue: Callable[[], None] = lambda: None
        """Saves what it can, just before a hung worker ends."""
        self._line, self._files, self._dump = line, {*map(str, paths)}, dump.open("wb", 0)
        self._signs, self._working, self._lock = 0, False, threading.Lock()
        faulthandler.enable(self._dump)
        threading.Thread(target=self._watch, daemon=True).start()

    def check(self) -> None:
        self._signs += 1
        super().check()

    def set_working(self, working: bool) -> None:
        """While it works, anything on the line, or its closing, means halt."""
        with self._lock:
            self._signs, self._working = self._signs + 1, working

    def _watch(self) -> None:
        seen, stuck = None, 0.0
        while True:
            frame = next(filter(None, map(self._users_frame, sys._current_frames().values())), None)
            own = frame.f_globals.get("time_limit") if frame else None
            limit = min(own, 1e6) if isinstance(own, int | float) and own > 0 else TIME_LIMIT
            signs = self._signs, len(sys.modules)  # A long import is no hang.
            seen, stuck = signs, stuck + TICK if frame and signs == seen else 0.0
            if stuck > (GRACE if self.is_set() else limit):
                self._end()
            # For code that holds the GIL, and so keeps this thread from running.
            faulthandler.dump_traceback_later(
                max(limit, TIME_LIMIT) + 5, file=self._dump, exit=True
            )
            time.sleep(TICK)
            with self._lock:
                if self._working and _has_word(self._line):
                    self.set()

    def _users_frame(self, frame: FrameType | None) -> FrameType | None:
        """The innermost one, unless it waits for the simulator."""
        while frame and not frame.f_code.co_filename.startswith(_SIMULATOR):
            if frame.f_code.co_filename in self._files:
                return frame
            frame = frame.f_back
        return None

    def _end(self) -> None:
        self._dump.write(b"Timeout\n")
        faulthandler.dump_traceback(self._dump)
        with suppress(StudioError):
            self.rescue()
        os._exit(1)


def _has_word(line: Connection) -> bool:
    try:
        return line.poll()
    except OSError:  # How Windows says that it has closed.
        return True


def _serve(
    make: Callable[[Watchdog], object], paths: Sequence[Path], dump: Path, line: Connection
) -> None:
    watchdog = Watchdog(line, paths, dump)
    served = make(watchdog)
    while True:
        if not (request := line.recv()):
            watchdog.set()
            continue
        watchdog.set_working(True)
        answer: tuple[object, BaseException | None]
        try:
            answer = getattr(served, request[0])(*request[1]), None
        except (Exception, SystemExit) as error:
            answer = None, _reportable(error, paths)
        watchdog.set_working(False)
        line.send(answer)


def _reportable(error: BaseException, paths: Sequence[Path]) -> BaseException:
    if not isinstance(error, Halted) and (message := blame(error, paths)):
        return StudioError(message)
    if isinstance(error, StudioError | Halted):
        return error
    return RuntimeError("".join(traceback.format_exception(error)))
