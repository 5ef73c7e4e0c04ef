"""Writes a run's folder as it trains."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from studio.errors import InputError
from studio.files import explained, write_file
from studio.formats.genome import save_genome
from studio.lab.checkpoint import Checkpoint
from studio.lab.names import CHAMPION
from studio.lab.run import CHAMPIONS, EPISODE_LOG, HISTORY, LAST, SNAPSHOTS, Run
from studio.lab.tables import Columns, append_rows, read_log
from studio.pilot import Pilot

_LOGS = {HISTORY: "history_bytes", EPISODE_LOG: "episode_log_bytes"}


class Ledger:
    """Holds log rows back until the next checkpoint. Its user must hold the run's lock."""

    def __init__(self, run: Run, checkpoint: Checkpoint) -> None:
        """Drop whatever a crash left that is newer than the checkpoint."""
        self._run = run
        self._names: dict[str, Sequence[str]] = {}
        self._rows: dict[str, list[Sequence[float]]] = {log: [] for log in _LOGS}
        self._sizes = {log: getattr(checkpoint.progress, size) for log, size in _LOGS.items()}
        for log, size in self._sizes.items():
            path = run.folder / log
            if len(text := read_log(path, size) if path.is_file() else "") < size:
                raise InputError(f"Cannot resume {run.folder}: its {log} is missing or cut short.")
            if size and path.stat().st_size != size:
                write_file(path, text.encode())
        with explained("write to", run.folder):
            for kind in CHAMPIONS, SNAPSHOTS:
                for iteration, path in run.genomes(kind).items():
                    if iteration > checkpoint.progress.iteration:
                        path.unlink()
            for pattern in ".*.part.*", f"{CHAMPIONS}/.*.part.*", f"{SNAPSHOTS}/.*.part.*":
                for path in run.folder.glob(pattern):
                    path.unlink(missing_ok=True)

    def log(self, row: Mapping[str, float], episodes: Columns | None) -> None:
        self._names[HISTORY] = list(row)
        self._rows[HISTORY].append(list(row.values()))
        if episodes:
            self._names[EPISODE_LOG] = list(episodes)
            self._rows[EPISODE_LOG] += zip(*(c.tolist() for c in episodes.values()), strict=True)

    def keep(self, kind: str, iteration: int, pilot: Pilot) -> None:
        path = self._run.genome_path(kind, iteration)
        with explained("write to", self._run.folder):
            path.parent.mkdir(exist_ok=True)
        save_genome(pilot, path)

    def commit(self, checkpoint: Checkpoint, last: Pilot | None) -> Checkpoint:
        """`last` is the fittest genome of the latest generation."""
        folder = self._run.folder
        for log, rows in self._rows.items():
            if rows:
                size = self._sizes[log]
                self._sizes[log] = append_rows(folder / log, size, self._names[log], rows)
                rows.clear()
        sizes = {_LOGS[log]: size for log, size in self._sizes.items()}
        checkpoint = replace(checkpoint, progress=checkpoint.progress.model_copy(update=sizes))
        # Before the commit point, so that a run that counts as finished never lacks them.
        if last:
            save_genome(last, folder / LAST)
        if checkpoint.champion:
            save_genome(checkpoint.champion.pilot, folder / CHAMPION)
        self._run.save_checkpoint(checkpoint)
        return checkpoint
