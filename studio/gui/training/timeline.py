"""A run's pilots at earlier moments."""

from dataclasses import replace
from math import ceil
from pathlib import Path

from studio.errors import InputError
from studio.gui.figures.curves import time_column
from studio.gui.figures.record import Record
from studio.gui.flight.recordings import MOST_PANELS
from studio.lab.pilots import open_pilot
from studio.lab.run import CHAMPIONS, LAST, SNAPSHOTS
from studio.pilot import Pilot
from studio.task import SOLVED


def iteration_at(record: Record, x: float) -> int:
    """The iteration at a place on the run's curves."""
    times = record.history[time_column(record)]
    return int(record.history["iteration"][abs(times - x).argmin()])


def champion_at(record: Record, iteration: int) -> Pilot:
    champions = record.run.genomes(CHAMPIONS)
    if not (made := [when for when in champions if when <= iteration]):
        raise InputError(f"{record.run.folder} holds no champion from that early.")
    return _named(champions[made[-1]], f"Champion at {moment(record, iteration)}")


def pilots_over_time(record: Record) -> list[Pilot]:
    """Up to four pilots from early to late: each generation's best, where that was kept."""
    snapshots, last = record.run.genomes(SNAPSHOTS), record.progress.iteration
    if snapshots and not record.progress.ended:
        last = max(snapshots)
    elif (final := record.run.folder / LAST).exists() and record.progress.ended:
        snapshots[last] = final
    solved = record.history["iteration"][record.history["champion"] >= SOLVED]
    if len(solved) and solved[0] <= last / 8:  # Even steps would show four finished pilots.
        moments = [1, int(solved[0]) // 2 or 1, int(solved[0]), record.progress.iteration]
        return [champion_at(record, when) for when in sorted(set(moments))]
    every = record.config.run.snapshot_every if len(snapshots) >= MOST_PANELS else 1
    step = ceil(last / MOST_PANELS / every) * every
    return [
        _named(snapshots[when], f"Best of {moment(record, when)}")
        if when in snapshots
        else champion_at(record, when)
        for when in [*range(step, last, step), last]
    ]


def moment(record: Record, iteration: int) -> str:
    if record.episodes and 0 < iteration <= len(record.history["episodes"]):
        return f"episode {record.history['episodes'][iteration - 1]:,.0f}"
    return f"{record.unit} {iteration:,}"


def _named(path: Path, name: str) -> Pilot:
    return replace(open_pilot(path), name=name)
