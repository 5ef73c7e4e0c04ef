"""A leaderboard: any number of pilots, on the same episodes of one world."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from studio.consent import is_code, require
from studio.errors import InputError
from studio.experiments import statistics
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.labels import distinct
from studio.experiments.pool import Deadline, Ended, run_tasks
from studio.experiments.summaries import NOTHING, figure
from studio.experiments.tables import Rows, Table
from studio.files import explained
from studio.halt import Halt
from studio.lab.evaluation import Estimate
from studio.lab.names import display_name
from studio.lab.pilots import FILE_SUFFIXES, bundled_pilots, is_companion, locate, open_pilot
from studio.lab.run import is_run
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.seeds import FIRST_VALIDATION, Seeds
from studio.sim.engine import all_cores
from studio.sim.gym_engine import GymEngine
from studio.task import Array, Episodes, Task
from studio.typed import find_name

MOST_PILOTS = 2000
MOST_EPISODES = 100_000
MOST_OF_ONE = 4  # files of a folder that holds one model and its scripts
OPENING_SECONDS = 20.0
FLYING_SECONDS = 60.0  # for each batch of episodes, of which Gymnasium needs eight at most
_NATIVE = (".genome", ".py")
_CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini")


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    source: Path | Pilot


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    pilot: Pilot | None = None
    """In the leaderboard's world, once it has opened."""
    episodes: Episodes | None = None
    """Those flown so far."""
    error: str | None = None
    ended: bool = False

    @cached_property
    def estimate(self) -> Estimate | None:
        """Of one that has flown every episode."""
        flown = self.episodes if self.ended and not self.error else None
        return Estimate.of(flown.returns) if flown else None

    @property
    def assumed(self) -> bool:
        return bool(self.pilot and self.pilot.assumed)


@dataclass(frozen=True, eq=False)
class Race:
    """A leaderboard of two. Pairing cancels the luck of the terrain and the first push."""

    pilots: tuple[Pilot, Pilot]
    episodes: tuple[Episodes, Episodes]
    secret: bool

    @property
    def leads(self) -> Array:
        """The first pilot's return less the second's, on each seed."""
        return self.episodes[0].returns - self.episodes[1].returns

    @property
    def lead(self) -> Estimate:
        return Estimate.of(self.leads)

    @property
    def winner(self) -> Pilot | None:
        """None while they tie."""
        returns = np.array([episodes.returns for episodes in self.episodes])
        apart = statistics.paired(returns, *np.triu_indices(2, 1))[0] < statistics.ALPHA
        return self.pilots[self.lead.mean < 0] if apart else None

    @property
    def numbering(self) -> tuple[str, Array]:
        """What its episodes go by. Secret seeds stay secret."""
        seeds = self.episodes[0].seeds
        return ("episode", np.arange(1, len(seeds) + 1)) if self.secret else ("seed", seeds)


@dataclass(frozen=True, eq=False)
class Leaderboard:
    entries: Sequence[Entry]
    """In the order given."""
    world: Task
    episodes: int
    secret: bool

    @property
    def done(self) -> float:
        flown = (self.episodes if e.ended else len(e.episodes or ()) for e in self.entries)
        return sum(flown) / (self.episodes * len(self.entries))

    @property
    def ended(self) -> bool:
        return all(entry.ended for entry in self.entries)

    @cached_property
    def race(self) -> Race | None:
        """If it has just two pilots: the episodes that both have flown so far."""
        if len(self.entries) != 2 or any(entry.error for entry in self.entries):
            return None
        a, b = self.entries
        if not (a.pilot and b.pilot and a.episodes and b.episodes):
            return None
        both = slice(min(len(a.episodes), len(b.episodes)))
        return Race((a.pilot, b.pilot), (a.episodes[both], b.episodes[both]), self.secret)

    @cached_property
    def standings(self) -> list[tuple[int | None, Entry]]:
        """Best first. A pilot shares the rank of the one who heads its tie, unless it is worse."""
        scored = [
            (e.estimate.mean, e.episodes.returns, e)
            for e in self.entries
            if e.estimate and e.episodes
        ]
        scored.sort(key=lambda each: -each[0])
        apart = np.zeros((len(scored),) * 2, bool)
        if len(scored) > 1:
            pairs = np.triu_indices(len(scored), 1)
            p = statistics.paired(np.array([returns for _, returns, _ in scored]), *pairs)
            apart[pairs] = statistics.holm(p) < statistics.ALPHA
        rows: list[tuple[int | None, Entry]] = []
        head = 0
        for place, (*_, entry) in enumerate(scored):
            head = place if apart[head, place] else head
            rows.append((head + 1, entry))
        rest = sorted((e for e in self.entries if not e.estimate), key=lambda entry: entry.ended)
        return rows + [(None, entry) for entry in rest]

    @property
    def conditions(self) -> str:
        seeds = "secret seeds" if self.secret else f"seeds 0 to {self.episodes - 1:,}"
        world = self.world.world_label or "standard world"
        return f"{self.episodes:,} Gymnasium episodes each, {seeds}, {world}"

    def fields(self) -> dict[str, Any]:
        """For JSON. Like every export, it tells neither the phrase nor its seeds."""
        ties = Counter(rank for rank, _ in self.standings)
        pilots = [
            {
                "name": entry.name,
                "rank": rank,
                "tied": rank is not None and ties[rank] > 1,
                "mean": entry.estimate and entry.estimate.mean,
                "ci95": entry.estimate and entry.estimate.ci95,
                "landed": entry.episodes.shares()["landed"]
                if entry.estimate and entry.episodes
                else None,
                "lander": entry.pilot and entry.pilot.task.actions,
                "assumed": entry.assumed,
                "error": entry.error,
            }
            for rank, entry in self.standings
        ]
        world = self.world.world_label or "standard"
        return {"pilots": pilots, "episodes": self.episodes, "world": world, "secret": self.secret}

    def numbers(self) -> Rows:
        """For CSV."""
        fields = self.fields()
        rows = [
            pilot | {key: fields[key] for key in ("episodes", "world")}
            for pilot in fields["pilots"]
        ]
        return [list(rows[0]), *(list(row.values()) for row in rows)]

    def table(self) -> Table:
        rows = [
            [
                f"{pilot['rank']}{'=' * pilot['tied']}" if pilot["rank"] else NOTHING,
                pilot["name"],
                figure(pilot["mean"], pilot["ci95"]),
                NOTHING if pilot["landed"] is None else f"{pilot['landed']:.0%}",
                pilot["lander"] or NOTHING,
                pilot["error"] or "assumed" * pilot["assumed"],
            ]
            for pilot in self.fields()["pilots"]
        ]
        notes = [
            f"{self.conditions}. Mean ± 95% interval.",
            "Pilots marked = tie: none is clearly behind the best of them, by their paired "
            "differences, corrected for the number of pairs.",
        ]
        if any(entry.assumed for entry in self.entries):
            notes.append("Assumed: the file left open how its pilot acts, and trial flights chose.")
        header = "Rank", "Pilot", "Score", "Landed", "Lander", "Note"
        return Table("Leaderboard", header, rows, notes, (1, 4, 5))


def ranking_seeds(episodes: int, secret: str | None) -> Seeds:
    """Test seeds. A phrase picks them from four thousand million, the same ones everywhere."""
    if not 2 <= episodes <= MOST_EPISODES:
        raise InputError(f"Option episodes cannot be {episodes} (allowed: 2 to {MOST_EPISODES:,}).")
    if secret is None:
        return np.arange(episodes)
    if not (phrase := unicodedata.normalize("NFC", " ".join(secret.split()))):
        raise InputError("Option secret cannot be blank. Give a phrase, or leave it out.")
    stream = hashlib.shake_256(phrase.encode(errors="replace")).digest(8 * episodes + 400)
    drawn = np.frombuffer(stream, "<u4").astype(np.int64) % FIRST_VALIDATION
    return np.array([*dict.fromkeys(drawn[drawn >= MOST_EPISODES].tolist())][:episodes])


def is_class_folder(path: Path) -> bool:
    """Whether this folder holds several submissions, and not one pilot among its papers."""
    if not path.is_dir() or is_experiment(path):
        return False
    inside = _submissions(path)
    try:
        locate(path)
    except InputError:
        return len(inside) > 1 and any(
            p.is_dir() or p.suffix.lower() in FILE_SUFFIXES for p in inside
        )
    return sum(is_run(p) or p.suffix.lower() in FILE_SUFFIXES for p in inside) > MOST_OF_ONE


def entrants_at(paths: Sequence[Path]) -> list[Entrant]:
    """A folder stands for everything in it, unless it is a run. An experiment is its runs."""
    found: dict[Path, tuple[str, Path]] = {}
    for path in paths:
        if not path.exists():
            if not (name := find_name(str(path), bundled_pilots())):
                open_pilot(path)  # which says what is wrong
            assert name
            found[bundled_pilots()[name]] = name, bundled_pilots()[name]
            continue
        if is_code(path) and path.is_file():  # One in a folder gets a row that says so instead.
            require(path)
        if not (inside := _submissions(path) if path.is_dir() else [path]):
            raise InputError(f"Cannot rank {path}: it holds no submissions.")
        found |= {p.absolute(): (display_name(p) if p.is_dir() else p.stem, p) for p in inside}
    if len(found) > MOST_PILOTS:
        raise InputError(f"That is {len(found):,} pilots, and the limit is {MOST_PILOTS:,}.")
    names, sources = [name for name, _ in found.values()], [path for _, path in found.values()]
    for longer in lambda p: p.name, lambda p: f"{p.absolute().parent.name}/{p.name}":
        counts = Counter(names)
        names = [longer(p) if counts[n] > 1 else n for n, p in zip(names, sources, strict=True)]
    names = distinct([name.encode(errors="replace").decode() for name in names])
    return list(map(Entrant, names, sources, strict=True))


def _submissions(folder: Path) -> list[Path]:
    if is_experiment(folder):
        return [cell.run.folder for cell in Experiment.open(folder).cells if cell.done]
    if is_run(folder) or ((folder / "policy.pth").is_file() and (folder / "data").exists()):
        return [folder]
    with explained("open", folder):
        paths = sorted(folder.iterdir())
    paths = [p for p in paths if not (p.name.startswith(".") or p.name.lower() in _CLUTTER)]
    return [p for p in paths if not (p.is_file() and is_companion(p))]


def rank(
    entrants: Sequence[Entrant],
    world: Task,
    episodes: int,
    secret: str | None = None,
    threads: int | None = None,
    halt: Halt | None = None,
) -> Generator[Leaderboard]:
    """Yields the leaderboard so far. Each pilot flies its own lander, in `world`."""
    seeds, halt, cores = ranking_seeds(episodes, secret), halt or Halt(), threads or all_cores()
    entries = [Entry(entrant.name) for entrant in entrants]
    foreign = any(isinstance(e.source, Path) and e.source.suffix not in _NATIVE for e in entrants)
    ensure_compiled("training" if foreign else "flying", halt)  # Imports may need trial flights.
    tasks = enumerate(partial(_fly, entrant, world, seeds) for entrant in entrants)
    with closing(run_tasks(tasks, cores, max(cores // len(entrants), 1), halt)) as reports:
        for index, report in reports:
            entry = entries[index]
            if isinstance(report, Pilot):
                entries[index] = replace(entry, pilot=report)
            elif isinstance(report, Ended):
                error = report.error and _without_folders(report.error, entrants[index].source)
                entries[index] = replace(entry, error=error, ended=True)
            else:
                flown = Episodes.joined([entry.episodes, report]) if entry.episodes else report
                entries[index] = replace(entry, episodes=flown)
            yield Leaderboard(tuple(entries), world, episodes, secret is not None)


def moved_to(pilot: Pilot, world: Task) -> Pilot:
    """The pilot with its own kind of lander, in another task's world."""
    return replace(pilot, task=world.changed(actions=pilot.task.actions))


def _fly(
    entrant: Entrant, world: Task, seeds: Seeds, referee: Callable[[], GymEngine], halt: Halt
) -> Generator[Deadline | Pilot | Episodes]:
    engine, source = referee(), entrant.source
    yield Deadline(OPENING_SECONDS, f"It had not opened after {OPENING_SECONDS:g} s.")
    pilot = source if isinstance(source, Pilot) else open_pilot(source, halt=halt)
    yield (pilot := replace(moved_to(pilot, world), name=entrant.name))
    for start in range(0, len(seeds), engine.batch):
        yield Deadline(FLYING_SECONDS, f"It hung: {FLYING_SECONDS:g} s went by in mid-flight.")
        yield engine.score(pilot.task, pilot.policy, seeds[start : start + engine.batch], halt=halt)


def _without_folders(message: str, source: Path | Pilot) -> str:
    """A table that goes to a class has no need of the teacher's paths."""
    if isinstance(source, Path):
        for spelling in source.absolute(), source:
            message = message.replace(str(spelling), source.name)
    return message.encode(errors="replace").decode()
