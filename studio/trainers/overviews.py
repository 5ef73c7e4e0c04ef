"""What a trainer's state shows beyond its curves: an archive of pilots, or a census of species."""

from dataclasses import dataclass

import numpy as np

from studio.network import Shape
from studio.policy import NetworkPolicy
from studio.task import Array


@dataclass(frozen=True, eq=False)
class Archive:
    """The fittest pilot for each way of touching down. Rows go by speed, and columns by place."""

    shape: Shape
    genes: Array
    """(rows, columns, genes)"""
    fitness: Array
    """(rows, columns), with NaN for an empty cell."""
    speeds: Array
    """The rows' edges: the speed of descent in m/s, rising."""
    places: Array
    """The columns' edges: metres to the right of the pad's centre."""
    seed: int
    """An episode that every one of them flew."""

    def policy(self, row: int, column: int) -> NetworkPolicy | None:
        if np.isnan(self.fitness[row, column]):
            return None
        return NetworkPolicy.from_genes(self.shape, self.genes[row, column])


@dataclass(frozen=True, eq=False)
class Census:
    """An entry for each species in each generation that it lived through."""

    generations: Array
    species: Array
    sizes: Array


type Overview = Archive | Census
