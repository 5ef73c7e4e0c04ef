"""Tabular Q-learning on binned observations: the teaching baseline."""

import numpy as np

from studio.kernels.dense import best_action
from studio.kernels.jit import kernel
from studio.kernels.table import cell_of
from studio.options import option
from studio.policy import Policy, Table
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import Curve, State
from studio.trainers.qlearning import (
    Feedback,
    OptimistOptions,
    QLearner,
    Respond,
    epsilon_greedy,
)
from studio.trainers.replay import goes_on

# The outermost bin edges for x, y, vx, vy, angle and spin. Anything beyond falls in an outer bin.
LOW = np.array([-0.3, 0.05, -0.3, -0.6, -0.2, -0.2])
HIGH = np.array([0.3, 0.8, 0.3, 0.0, 0.2, 0.2])
# A lander at rest reads 0 give or take rounding. With an edge there, the table would learn to act
# on the sign of that rounding, which is not the same on the two engines.
NUDGE = 0.02


class QTableOptions(OptimistOptions):
    bins: int = option(
        4,
        "Bins",
        "Bins for each of the six real observations. The table has 16 × bins⁶ entries.",
        main=True,
        ge=2,
        le=100,
    )


class QTable(QLearner[QTableOptions]):
    Options = QTableOptions
    curves = (*QLearner.curves, Curve("visited", "Visited", "Share of entries ever updated"))

    @property
    def _entries(self) -> int:
        cells, actions = Table.shape_for(self.options.bins)
        return cells * actions

    @property
    def _edges(self) -> Array:
        count = self.options.bins - 1
        shares = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
        return (NUDGE + LOW[:, None] + (HIGH - LOW)[:, None] * shares).astype(np.float32)

    @property
    def summary(self) -> str:
        return f"a table of {self._entries:,} entries, {self._entries * 4 / 1e6:,.1f} MB"

    @property
    def memory(self) -> int:
        return self._entries * 4 * 10  # states, champion, challenger and checkpoint all copy it

    def start(self, simulator: Simulator) -> State:
        return {
            "weights": np.full(
                Table.shape_for(self.options.bins), self.options.optimism, np.float32
            )
        }

    def learner(self, state: State, feedback: Feedback, iteration: int) -> tuple[State, Respond]:
        o, edges, values = self.options, self._edges, state["weights"].copy()
        rate = self.rate(iteration)
        cells = np.zeros(o.landers, np.intp)
        return {"weights": values}, lambda rows, t: _respond(
            rows, t, *feedback, edges, values, cells, rate, o.discount
        )

    def measures(self, state: State) -> dict[str, float]:
        changed = np.count_nonzero(state["weights"] != np.float32(self.options.optimism))
        return {"visited": changed / self._entries}

    def policies(self, state: State) -> tuple[Policy, ...]:
        return (Table(self._edges, state["weights"]),)


@kernel
def _respond(
    rows: Array,
    t: int,
    observations: Array,
    rewards: Array,
    outcomes: Array,
    random_actions: Array,
    actions: Array,
    edges: Array,
    values: Array,
    cells: Array,
    rate: float,
    discount: float,
) -> float:
    errors = 0.0
    for row in rows:
        cell = cell_of(edges, observations, row)
        if t > 0:
            ahead = values[cell, best_action(values, cell, 0)] if goes_on(outcomes[row]) else 0.0
            taken = int(actions[row, 0])
            error = rewards[row] + discount * ahead - values[cells[row], taken]
            values[cells[row], taken] += rate * error
            errors += abs(error)
        cells[row] = cell
        actions[row, 0] = epsilon_greedy(random_actions[t, row], best_action(values, cell, 0))
    return errors
