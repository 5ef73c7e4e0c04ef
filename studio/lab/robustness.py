"""A pilot's score across winds and gravities."""

from collections.abc import Iterator

from studio.lab.evaluation import evaluate
from studio.pilot import Pilot
from studio.sim.engine import NEVER, Engine, Halt
from studio.task import Episodes, Task

GRAVITIES = (-4.0, -6.0, -8.0, -10.0, -11.9)  # Gymnasium allows nothing from -12 on.
WINDS = (0.0, 5.0, 10.0, 15.0, 20.0)

type Cell = tuple[int, int]
"""Indices into GRAVITIES and WINDS."""
STANDARD: Cell = GRAVITIES.index(-10), WINDS.index(0)


def world(pilot: Pilot, cell: Cell) -> Task:
    """Turbulence grows with the wind, in the proportion of Gymnasium's defaults."""
    gravity, wind = GRAVITIES[cell[0]], WINDS[cell[1]]
    calm = Task(actions=pilot.task.actions, gravity=gravity)
    return calm.changed(wind=True, wind_power=wind, turbulence=wind / 10) if wind else calm


def survey(
    engine: Engine, pilot: Pilot, episodes: int, halt: Halt = NEVER
) -> Iterator[tuple[Cell, Episodes]]:
    """Fly the same test seeds in every world, from the standard one outward."""
    cells = [(row, column) for row in range(len(GRAVITIES)) for column in range(len(WINDS))]
    for cell in sorted(cells, key=lambda c: abs(c[0] - STANDARD[0]) + abs(c[1] - STANDARD[1])):
        yield cell, evaluate(engine, pilot.policy, world(pilot, cell), episodes, halt=halt)
