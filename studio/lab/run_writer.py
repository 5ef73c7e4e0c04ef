"""Writes a run's folder as it trains: the checkpoint, and the files that show it to people."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path

from studio.errors import InputError
from studio.files import explained, move_file, replacing, write_file
from studio.formats.genome import dump_genome
from studio.genome_file import SUFFIX
from studio.lab.budget import Stop
from studio.lab.checkpoint import Champion, Checkpoint, dump_checkpoint
from studio.lab.config import Config, read_settings
from studio.lab.names import CHAMPION
from studio.lab.run import (
    CHAMPIONS,
    CHECKPOINTS,
    CONFIG,
    EARLIER,
    EPISODE_LOG,
    HISTORY,
    LAST,
    RECORD,
    SCORE,
    SNAPSHOTS,
    Run,
)
from studio.lab.tables import Log, read_text
from studio.lab.tensor_file import PAGES
from studio.pilot import Pilot


class RunWriter:
    """Its user must hold the run's lock."""

    def __init__(self, run: Run, checkpoint: Checkpoint) -> None:
        """Clear away whatever a crash left that is newer than the checkpoint."""
        self._run, self._pages = run, checkpoint.pages
        self._champion: Champion | None = None
        self._record = b""
        self._history = _CsvView(run.folder / HISTORY, checkpoint.history)
        self._episodes = _CsvView(run.folder / EPISODE_LOG, checkpoint.episode_log)
        with explained("write to", run.folder):
            for iteration in run.genomes(CHAMPIONS):
                if iteration > checkpoint.progress.iteration:
                    self.set_aside(iteration)
            for iteration, path in run.genomes(SNAPSHOTS).items():
                if iteration > checkpoint.progress.iteration:
                    path.unlink()
            for pattern in ".*.part.*", "*/.*.part.*":
                for path in run.folder.glob(pattern):
                    path.unlink(missing_ok=True)

    def keep_champion(self, champion: Champion) -> None:
        self._keep(CHAMPIONS, champion.iteration, champion.genome)
        twin = self._run.genome_path(EARLIER, champion.iteration)
        with suppress(OSError):
            if twin.read_bytes() == champion.genome:  # It was set aside, and has been made again.
                twin.unlink()
                twin.parent.rmdir()

    def keep_snapshot(self, iteration: int, pilot: Pilot) -> None:
        self._keep(SNAPSHOTS, iteration, dump_genome(pilot))

    def set_aside(self, iteration: int) -> None:
        """Move a champion out of the run's line, and forget its score. No champion is deleted."""
        path, run = self._run.genome_path(CHAMPIONS, iteration), self._run
        with explained("write to", run.folder):
            if (score := run.score()) and score.champion_iteration == iteration:
                (run.folder / SCORE).unlink(missing_ok=True)
            if path.exists():
                (run.folder / EARLIER).mkdir(exist_ok=True)
                move_file(path, _place_for(path, run.genome_path(EARLIER, iteration), SUFFIX))

    def show_config(self, config: Config) -> None:
        """Leave the file as the user has it, comments and all, unless its budget is out of date."""
        with suppress(InputError):
            written = read_settings(self._run.folder / CONFIG)
            if Stop.picked(written) == config.stop and written.keys() >= config.recipe().keys():
                return
        self._run.save_config(config)

    def commit(self, checkpoint: Checkpoint, last: Pilot | None = None) -> None:
        """`last` is the fittest genome of the latest generation."""
        folder = self._run.folder
        # Before the commit point, so that a run that counts as finished never lacks them.
        if last:
            write_file(folder / LAST, dump_genome(last))
        champion = checkpoint.champion
        if champion and (champion is not self._champion or not (folder / CHAMPION).exists()):
            write_file(folder / CHAMPION, champion.genome)
            self._champion = champion
        self.save(checkpoint)
        self._history.show(checkpoint.history)
        self._episodes.show(checkpoint.episode_log)

    def save(self, checkpoint: Checkpoint) -> None:
        """The commit point."""
        folder = self._run.folder
        latest, previous = (folder / name for name in CHECKPOINTS)
        content, pages = dump_checkpoint(checkpoint, folder, self._pages)
        with replacing(latest) as scratch:
            scratch.write_bytes(content)
            with suppress(FileNotFoundError):
                move_file(latest, previous)
        for path in (folder / PAGES).glob("*-*-*.bin"):
            if path.name not in pages and path.name not in self._pages:
                with suppress(OSError):  # The next commit tries again.
                    path.unlink()
        self._pages = pages
        if (record := json.dumps(checkpoint.settings).encode()) != self._record:
            write_file(folder / RECORD, record)
            self._record = record

    def _keep(self, kind: str, iteration: int, genome: bytes) -> None:
        path = self._run.genome_path(kind, iteration)
        with explained("write to", self._run.folder):
            path.parent.mkdir(exist_ok=True)
        write_file(path, genome)


class _CsvView:
    """Keeps a CSV file equal to a log. A version that someone changed is kept beside it."""

    def __init__(self, path: Path, log: Log) -> None:
        self._path, self._shown = path, log
        self._stamp: tuple[int, int] | None = None
        """The file's size and time, if it is as this view left it."""

    def show(self, log: Log) -> None:
        if not len(log):
            return
        # A spreadsheet on Windows locks the file. It then catches up at a later commit.
        with explained("write", self._path), suppress(PermissionError):
            ours, shown = self._stamp is not None and self._stamp == self._stat(), self._shown
            if not ours:
                self._keep_if_edited()
            first = len(shown) if ours and _continues(log, shown) else 0
            self._stamp = None
            with self._path.open("ab" if first else "wb") as file:
                file.write(log.text(first).encode())
            self._shown, self._stamp = log, self._stat()

    def _stat(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = self._path.stat()
            return status.st_size, status.st_mtime_ns
        return None

    def _keep_if_edited(self) -> None:
        path = self._path
        if (text := read_text(path)) and not self._shown.text().startswith(text):
            path.replace(_place_for(path, path.with_suffix(".edited.csv"), ".csv"))


def _continues(log: Log, shown: Log) -> bool:
    """Only a log's last row is ever amended."""
    last = slice(len(shown) - 1, len(shown))
    return log.names == shown.names and log.rows[last].tobytes() == shown.rows[last].tobytes()


def _place_for(source: Path, wanted: Path, suffix: str) -> Path:
    """The wanted path, or the first numbered one, that is free or holds the same bytes."""
    stem = wanted.name.removesuffix(suffix)
    paths = (wanted if n == 1 else wanted.with_name(f"{stem}-{n}{suffix}") for n in count(1))
    return next(p for p in paths if not p.exists() or p.read_bytes() == source.read_bytes())
