"""Records what the player plays. It runs on a worker thread, and knows no Qt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from studio.errors import StudioError
from studio.halt import Halt
from studio.lab.setup import make_engine
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.policy import Population
from studio.render.panel import Panel
from studio.sim.engine import Engine
from studio.sim.recording import record
from studio.task import Array, Flight, Task

MOST_PANELS = 4
MOST_GHOSTS = 40


@dataclass(frozen=True, eq=False)
class Generation:
    """Its arrays must never change."""

    population: Population
    fitness: Array
    task: Task
    label: str


type PilotLoader = Callable[[], Sequence[Pilot]]
type Subject = Pilot | tuple[Pilot, ...] | PilotLoader | Generation
"""Whom to fly: one pilot, several side by side, or a population."""


@dataclass(frozen=True, eq=False)
class Recording:
    """One seed's panels, and the pilot of each."""

    subject: Subject
    panels: tuple[Panel, ...]
    pilots: tuple[Pilot, ...]

    @property
    def seed(self) -> int:
        return self.panels[0].flight.seed


@dataclass(frozen=True)
class Moment:
    """A pilot, and what it sees just now."""

    pilot: Pilot
    flight: Flight
    step: int

    @property
    def observation(self) -> Array:
        return self.flight.seen[self.step]

    @property
    def power(self) -> Array:
        """What it asks of the engines for the next step."""
        flight, frame = self.flight, min(self.step + 1, self.flight.steps)
        lost = 0 if flight.lost_power is None else flight.lost_power[frame]
        return flight.power[frame] + lost


class FlightRecorder:
    """Starts each engine when it is first needed. One thread uses it at a time."""

    def __init__(self) -> None:
        self._engines: dict[str, Engine] = {}

    def engine(self, halt: Halt, fast: bool = False) -> Engine:
        name = "fast" if fast else "gymnasium"
        if name not in self._engines:
            self._engines[name] = make_engine(name, 1)
        ensure_compiled("training" if fast else "flying", halt)
        return self._engines[name]

    def close(self) -> None:
        while self._engines:
            self._engines.popitem()[1].close()

    def fly(self, pilot: Pilot, seed: int, halt: Halt) -> Flight:
        return record(self.engine(halt), pilot.task, pilot.policy, np.array([seed]), halt=halt)[0]

    def recording(self, subject: Subject, seed: int, halt: Halt) -> Recording:
        if isinstance(subject, Generation):
            return self._population(subject, seed, halt)
        loaded = subject() if callable(subject) else subject
        pilots = (loaded,) if isinstance(loaded, Pilot) else tuple(loaded)[:MOST_PANELS]
        if not pilots:
            raise StudioError("There is no champion to show yet.")
        panels = tuple(Panel(self.fly(pilot, seed, halt), pilot.label) for pilot in pilots)
        return Recording(subject, panels, pilots)

    def _population(self, generation: Generation, seed: int, halt: Halt) -> Recording:
        """The fittest in full, and ghosts spread evenly through the ranks down to the last."""
        population, task = generation.population, generation.task
        ranked = np.argsort(-generation.fitness, kind="stable")
        count = min(len(ranked), MOST_GHOSTS + 1)
        members = ranked[np.linspace(0, len(ranked) - 1, count).round().astype(int)]
        shown = replace(population, genes=population.genes[members])
        engine = self.engine(halt, fast=True)
        best, *ghosts = record(
            engine, task, shown, np.full(count, seed), np.arange(count), halt=halt
        )
        label = generation.label or "This generation"
        caption = label if count == len(ranked) else f"{label} · {count} of {len(ranked):,}"
        fitness = tuple(generation.fitness[members].tolist())
        panel = Panel(best, caption, tuple(ghosts), fitness=fitness)
        return Recording(generation, (panel,), (Pilot(shown[0], task, f"Fittest of {label}"),))
