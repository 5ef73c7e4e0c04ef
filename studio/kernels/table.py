"""Which cell of a Q-table an observation falls in."""

from studio.kernels.jit import inline, kernel
from studio.task import Array

BINNED = 6  # the other two observations are leg flags


@inline
def cell_of(edges: Array, observations: Array, row: int) -> int:
    cell = 0
    for axis in range(BINNED):
        cell *= edges.shape[1] + 1
        for edge in range(edges.shape[1]):
            cell += observations[row, axis] > edges[axis, edge]
    return cell * 4 + 2 * (observations[row, BINNED] > 0.5) + (observations[row, BINNED + 1] > 0.5)


@kernel
def cells_of(edges: Array, observations: Array, cells: Array) -> None:
    for row in range(len(observations)):
        cells[row] = cell_of(edges, observations, row)
