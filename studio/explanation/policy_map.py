"""What a policy does over two observations, with the other six held still."""

from dataclasses import dataclass
from time import perf_counter, thread_time

import numpy as np

from studio.explanation.values import state_values
from studio.halt import NEVER, Halt
from studio.pilot import Pilot
from studio.seeds import FIRST_VALIDATION
from studio.sim.engine import Engine, Fleet, chooser
from studio.task import OBSERVATIONS, Array, Flight
from studio.usercode.pilots import CodePolicy

CELLS, FEWEST_CELLS = 56, 12  # along an axis
VISITING_FLIGHTS = 48
LEGS = 6  # the first observation that is a leg's flag
MAP_SECONDS, VISIT_SECONDS = 0.25, 2.0  # what a slow pilot's map and flights are cut down to
# What each observation's axis covers, unless the flight goes further.
_SPANS = ((-1, 1), (-0.2, 1.6), (-1, 1), (-1.4, 0.6), (-0.8, 0.8), (-1.2, 1.2))

type Axes = tuple[int, int]
"""The observations across and upward."""


@dataclass(frozen=True, eq=False)
class PolicyMap:
    """Arrays have a row for each of `up` and a column for each of `across`."""

    pilot: Pilot
    flight: Flight
    step: int
    axes: Axes
    across: Array
    up: Array
    """The middles of evenly spaced cells."""
    observations: Array
    actions: Array
    values: Array | None
    visited: Array


class Mapper:
    """Maps one pilot. It first flies it, to see where it goes and how long it takes to act."""

    def __init__(self, engine: Engine, pilot: Pilot, halt: Halt = NEVER) -> None:
        self.pilot = pilot
        seconds = self._seconds_to_act(halt)
        self.cells = int(np.clip((MAP_SECONDS / seconds) ** 0.5, FEWEST_CELLS, CELLS))
        flights = int(min(VISIT_SECONDS / (400 * seconds), VISITING_FLIGHTS))
        self._visits = _visited_states(engine, pilot, flights, halt)

    def map(self, flight: Flight, step: int, axes: Axes, halt: Halt = NEVER) -> PolicyMap:
        """Around what the pilot saw at this step of a flight."""
        across, up = (_middles(flight, axis, self.cells) for axis in axes)
        shape = len(up), len(across)
        grid = np.tile(flight.seen[step].astype(np.float32), (*shape, 1))
        grid[..., axes[0]], grid[..., axes[1]] = across, up[:, None]
        batch = grid.reshape(-1, grid.shape[-1])
        actions, values = self._act(batch, halt), state_values(self.pilot, batch)
        seen = np.concatenate([self._visits[:, axes], flight.seen[:, axes]])
        return PolicyMap(
            *(self.pilot, flight, step, axes, across, up, grid),
            actions.reshape(*shape, *actions.shape[1:]),
            None if values is None else values.reshape(shape),
            _near(seen, across, up),
        )

    def _act(self, observations: Array, halt: Halt) -> Array:
        """A pilot with a memory takes them as one episode, which is not that of any flight."""
        return self.pilot.policy.steering(halt)(observations, np.zeros(len(observations), np.intp))

    def _seconds_to_act(self, halt: Halt) -> float:
        """For one observation. The quickest of three tries, since the first may load code."""
        probe, times = np.tile(np.array([0, 1.4, 0, 0, 0, 0, 0, 0], np.float32), (16, 1)), []
        # Waiting for a busy core must not count, but waiting for a pilot's own process must.
        clock = perf_counter if isinstance(self.pilot.policy, CodePolicy) else thread_time
        for _ in range(3):
            began = clock()
            self._act(probe, halt)
            times.append(clock() - began)
        return max(min(times) / len(probe), 1e-9)


def span_of(middles: Array) -> tuple[float, float]:
    half = (middles[1] - middles[0]) / 2
    return float(middles[0] - half), float(middles[-1] + half)


def _middles(flight: Flight, axis: int, cells: int) -> Array:
    if axis >= LEGS:
        return np.array([0.0, 1.0])
    seen, (low, high) = flight.seen[:, axis], _SPANS[axis]
    edges = np.linspace(min(low, seen.min() - 0.05), max(high, seen.max() + 0.05), cells + 1)
    return (edges[:-1] + edges[1:]) / 2


def _near(visits: Array, across: Array, up: Array) -> Array:
    """The cells that hold or lie close to any of these (n, 2) points."""
    cells = []
    for values, middles in zip(visits.T, (across, up), strict=True):
        low, high = span_of(middles)
        cells.append(((values - low) * (len(middles) / (high - low))).clip(-1, len(middles)) + 1)
    held = np.zeros((len(up) + 2, len(across) + 2))  # The border takes what lies off the map.
    held[cells[1].astype(int), cells[0].astype(int)] = 1
    rows, columns = (
        abs(np.subtract.outer(np.arange(size), np.arange(size))) <= size // 25
        for size in (len(up), len(across))
    )
    return np.asarray(rows @ held[1:-1, 1:-1] @ columns > 0)


def _visited_states(engine: Engine, pilot: Pilot, flights: int, halt: Halt) -> Array:
    seeds, seen = FIRST_VALIDATION + np.arange(flights), [np.zeros((0, len(OBSERVATIONS)), "f4")]
    choose = chooser(pilot.task, pilot.policy, np.zeros(flights, np.intp))

    def watch(fleet: Fleet) -> Array:
        seen.append(fleet.observations[fleet.flying])
        return choose(fleet)

    if flights:
        engine.launch(pilot.task, seeds, halt=halt).fly_out(watch)
    return np.concatenate(seen)
