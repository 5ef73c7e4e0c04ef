"""A Q-table on binned observations."""

from typing import Self

import numpy as np

from studio.errors import InputError
from studio.genome_file import Stored
from studio.kernels.table import BINNED, cells_of
from studio.network import frozen
from studio.policy.base import Drawing, Policy, greedy
from studio.task import DISCRETE_ACTIONS, Array


class Table(Policy):
    """Action values by cell: six binned observations, then the two leg flags.

    `edges` is (6, bins - 1), rising. The outer bins are open, so any observation has a cell.
    """

    kind = "table"
    continuous = False

    def __init__(self, edges: Array, values: Array) -> None:
        self.edges = frozen(edges, "the bin edges")
        self.values = frozen(values, "the table's values")
        if self.edges.ndim != 2 or len(self.edges) != BINNED or (np.diff(self.edges) < 0).any():
            raise InputError(f"the table needs {BINNED} rows of rising bin edges")
        self.bins = self.edges.shape[1] + 1
        if self.values.shape != (expected := self.shape_for(self.bins)):
            raise InputError(f"expected a table of shape {expected}, got {self.values.shape}")

    @staticmethod
    def shape_for(bins: int) -> tuple[int, int]:
        return bins**BINNED * 4, len(DISCRETE_ACTIONS)

    @property
    def summary(self) -> str:
        return f"Q-table, {self.bins} bins, {self.values.size:,} entries"

    def action_values(self, observations: Array) -> Array:
        cells = np.empty(len(observations), np.intp)
        cells_of(self.edges, np.array(observations, np.float32, order="C"), cells)
        return self.values[cells]

    def act(self, observations: Array) -> Array:
        return greedy(self.action_values(observations))

    def drawing(self, observation: Array) -> Drawing:
        pairs = zip(self.edges, observation, strict=False)
        bins = [(int(np.searchsorted(edges, value)), self.bins) for edges, value in pairs]
        return Drawing(bins=(*bins, *((int(leg > 0.5), 2) for leg in observation[BINNED:])))

    def stored(self) -> Stored:
        return Stored({"edges": self.edges, "values": self.values})

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        return cls(stored.arrays["edges"], stored.arrays["values"])
