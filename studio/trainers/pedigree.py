"""Who bred from whom: a row for each genome that became a parent or challenged the champion."""

from dataclasses import dataclass

import numpy as np

from studio.task import Array
from studio.trainers.base import State

GENERATION, FITNESS, MARK, BLENDED, FIRST, SECOND = range(6)
"""The columns. A parent is given by how many rows earlier it is, or 0 if it is unknown."""
MOST_ROWS = 50_000  # Older ones are forgotten.


def _marks(genes: Array) -> Array:
    """Enough to tell a generation's genomes apart."""
    return genes.sum(axis=1, dtype=float).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Pedigree:
    rows: Array

    def ancestry(self, generation: int, genes: Array) -> tuple[Array, Array]:
        """The rows that a challenger of that generation descends from, and its line of fitter
        parents, both oldest first. One that is no genome of the generation was its blend."""
        rows, born = self.rows, self.rows[:, GENERATION] == generation
        roots = np.flatnonzero(born & (rows[:, MARK] == _marks(genes[None])))[:1]
        if not len(roots):
            roots = np.flatnonzero(born & (rows[:, BLENDED] > 0))
        if not len(roots):
            return rows[:0], rows[:0]
        gaps, fitness = rows[:, FIRST:].astype(int).tolist(), rows[:, FITNESS].tolist()
        found, line = set(roots.tolist()), [int(roots[0])]
        for row in range(roots[-1], 0, -1):
            if row in found and (parents := [row - gap for gap in gaps[row] if 0 < gap <= row]):
                found.update(parents)
                if row == line[-1]:
                    line.append(max(parents, key=fitness.__getitem__))
        return rows[sorted(found)], rows[line[::-1]]


def descended(
    state: State, generation: int, fitness: Array, leaders: Array, blended: int, parents: Array
) -> State:
    """The pedigree's part of the next state.

    `leaders` are the genomes to keep in any case, fittest first, of which `blended` make the blend.
    `parents` is (population, 2), for the next generation.
    """
    genes, earlier = state["genes"], state.get("pedigree", np.zeros((0, 6), np.float32))
    kept = np.concatenate([leaders, np.setdiff1d(parents, leaders)])
    places, rows = np.arange(len(kept)), np.zeros((len(kept), 6), np.float32)
    rows[:, GENERATION], rows[:, FITNESS] = generation, fitness[kept]
    rows[: len(leaders), MARK], rows[:blended, BLENDED] = _marks(genes[leaders]), 1
    if "parents" in state:  # They count back from the end of the earlier rows.
        rows[:, FIRST:] = state["parents"][kept] + places[:, None]
    from_end = np.zeros(len(genes), np.int32)
    from_end[kept] = len(kept) - places
    return {"pedigree": np.concatenate([earlier[-MOST_ROWS:], rows]), "parents": from_end[parents]}
