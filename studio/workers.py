"""Worker processes that never import the caller's script, so it needs no `__main__` guard.

Each has a process group of its own, so Ctrl-C reaches only its parent. The exception is the instant
between fork and exec, so a worker may be dead at birth. Like any death, that shows when it is used.
"""

import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe, connection
from multiprocessing.connection import Connection
from pathlib import Path

from studio import consent

FLAG = "--worker"
"""The self-contained app has no other Python than itself, and becomes a worker on this argument."""


class Worker:
    """Runs `serve(connection)`, which must be importable, and should return once that closes."""

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = _start(theirs.fileno())
        self._finalize = weakref.finalize(self, _end, self._process)
        with suppress(ConnectionError):
            self.connection.send(consent.allowed())
            self.connection.send(serve)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self, patience: float = 0.0) -> None:
        """Hang up, and kill it unless it ends by itself within `patience` seconds."""
        self.connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._finalize()


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def _start(handle: int) -> subprocess.Popen[bytes]:
    program = [FLAG] if getattr(sys, "frozen", False) else ["-P", "-m", __name__]
    command = [sys.executable, *program, str(handle)]
    environment = {
        "OPENBLAS_NUM_THREADS": "1",  # Its idle threads would spin in every worker.
        "NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": "1",  # It slows compiling.
        **os.environ,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
    }
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        return subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW,
        )
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, pass_fds=[handle], process_group=0
    )


def exit_on_hang_up(line: Connection) -> None:
    """For a worker that reads nothing more: end it when its parent closes the line, or dies."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            line.recv()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    sys.stdout = sys.stderr  # The parent's stdout may be for JSON alone.
    line = getattr(connection, "PipeConnection", Connection)(int(sys.argv[-1]))
    with suppress(EOFError, ConnectionError):
        consent.allow(*line.recv())
        line.recv()(line)


if __name__ == "__main__":
    main()
