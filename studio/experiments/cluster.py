"""Trains cells on a Dask cluster. No disk is shared: a run travels there and back as an archive.

Dask cannot stop a task that has begun, so each trains for one stint. Between stints the run comes
home, which is also what keeps its curves live and bounds what a pause or a lost worker costs.
"""

import io
import tarfile
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import local
from time import monotonic
from typing import Any

from studio import __version__, consent
from studio.errors import Halted, InputError, StudioError
from studio.experiments.cells import Advanced, prepare, train_cell
from studio.experiments.experiment import Cell
from studio.experiments.pool import Ended
from studio.experiments.results import Result
from studio.files import explained, write_file
from studio.halt import Halt
from studio.lab.budget import Stop
from studio.lab.config import FILE_KEYS
from studio.lab.folders import locked
from studio.lab.own_code import paths_of
from studio.lab.run import CHECKPOINTS, Run
from studio.sim.gym_engine import GymEngine

STINT_SECONDS = 20.0
CONNECT_SECONDS = 10.0
ALONE_SECONDS = 120.0  # without a worker, after which the experiment gives up and can resume


@dataclass(frozen=True)
class _Stint:
    archive: bytes
    removed: set[str]
    """The files that training has moved or deleted."""
    report: Advanced | Result | Ended


def connect(address: str) -> Any:
    """A client of the scheduler at this address, or an InputError."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'Option cluster needs Dask. Install it with: pip install "lander-studio[cluster]"'
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = "no Dask scheduler answers there" if isinstance(error, OSError) else error
        raise InputError(f"Option cluster cannot be {address!r} ({cause}).") from error


def train_on_cluster(
    cells: Iterator[tuple[int, Cell]], address: str, halt: Halt
) -> Generator[tuple[int, Advanced | Result | Ended]]:
    """Reports as `run_tasks` does, with a cell under way for each of the cluster's threads."""
    busy: dict[Any, tuple[int, Cell]] = {}
    with closing(connect(address)) as client:

        def submit(index: int, cell: Cell) -> None:
            arguments = __version__, _pack(cell.run.folder), cell.config.stop, STINT_SECONDS
            busy[client.submit(_train_stint, *arguments, pure=False)] = index, cell

        counted, staffed, threads = 0.0, monotonic(), 0
        while True:
            if monotonic() - counted > 1:
                counted, threads = monotonic(), _threads(client, address)
                staffed = counted if threads else staffed
                if counted - staffed > ALONE_SECONDS:
                    raise StudioError(
                        f"The cluster at {address} has no workers. Resume when it has."
                    )
            while len(busy) < max(threads, 1) and (entry := next(cells, None)):
                try:
                    prepare(entry[1].run, entry[1].config)
                    paths_of(entry[1].run.config())  # Workers run whatever they are sent.
                    submit(*entry)
                except StudioError as error:
                    yield entry[0], Ended(str(error))
            if not busy:
                return
            if not (finished := [future for future in busy if future.done()]):
                halt.wait(0.02)
            for future in finished:
                index, cell = busy.pop(future)
                report = _take(future, cell.run.folder, address)
                if isinstance(report, Advanced):
                    submit(index, cell)
                yield index, report
            halt.check()


def _threads(client: Any, address: str) -> int:
    with suppress(OSError, RuntimeError):
        if client.status == "running":
            return sum(client.nthreads().values())
    raise _lost(address)


def _lost(address: str) -> StudioError:
    return StudioError(f"The cluster at {address} has gone. What came back is saved, and resumes.")


def _take(future: Any, folder: Path, address: str) -> Advanced | Result | Ended:
    from distributed import KilledWorker

    if future.cancelled():
        raise _lost(address)
    try:
        stint = future.result()
    except KilledWorker:
        return Ended("Every worker that tried it died, perhaps for lack of memory.")
    except Exception as error:  # Whatever is wrong over there would fail every other cell too.
        raise StudioError(
            f"The cluster at {address} cannot train: {error}. Its workers need Lander Studio "
            f"{__version__}."
        ) from error
    with locked(folder):
        _unpack(stint.archive, folder)
        with explained("write to", folder):
            for name in stint.removed & _files(folder):
                (folder / name).unlink()
    return stint.report


def _files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix() for path in paths}


def _pack(folder: Path) -> bytes:
    """Checkpoints come last: they are a run's commit point, so a kill while unpacking is safe."""
    with explained("read", folder), tarfile.open(mode="w", fileobj=(file := io.BytesIO())) as tar:
        for name in sorted(_files(folder), key=lambda name: (name in CHECKPOINTS, name)):
            tar.add(folder / name, name)
    return file.getvalue()


def _unpack(archive: bytes, folder: Path) -> None:
    with explained("write to", folder), tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            path = folder / tarfile.data_filter(member, str(folder)).name
            content = file.read() if (file := tar.extractfile(member)) else b""
            if not (path.is_file() and path.read_bytes() == content):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_file(path, content)


_thread = local()


def _gymnasium() -> GymEngine:
    """One for each of a worker's threads. Its process ends when the worker's does."""
    if not hasattr(_thread, "engine"):
        _thread.engine = GymEngine(1)
    return _thread.engine


def _train_stint(version: str, archive: bytes, stop: Stop, seconds: float) -> _Stint:
    """Runs on a worker."""
    if version != __version__:
        raise StudioError(f"a worker has Lander Studio {__version__}")
    halt, ends = Halt(), monotonic() + seconds
    report: Advanced | Result | Ended = Advanced(0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(archive, folder := Path(scratch).resolve())
        sent = _files(folder)
        consent.allow(*(folder / name for name in FILE_KEYS.values()))
        try:
            config = replace(Run(folder).config(), stop=stop)
            for report in train_cell(Run(folder), config, 1, _gymnasium, halt):
                if isinstance(report, Advanced) and monotonic() > ends:
                    halt.set()
        except Halted:
            pass
        except StudioError as error:
            report = Ended(str(error))
        return _Stint(_pack(folder), sent - _files(folder), report)
