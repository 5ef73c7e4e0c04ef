"""What an action does to the engines: main power from 0 to 1, side power from -1 to 1.

Kernels take actions as float32 rows: two throttles, or the number of one discrete action.
"""

from studio.kernels.jit import inline
from studio.kernels.vectors import where
from studio.task import Array


@inline
def discrete_power(action: int) -> tuple[float, float]:
    return 1.0 * (action == 2), 1.0 * (action == 3) - 1.0 * (action == 1)


@inline
def continuous_power(main: float, side: float) -> tuple[float, float]:
    """Engines cannot run below half power."""
    return (
        where(main > 0.0, (min(main, 1.0) + 1.0) * 0.5, 0.0),
        where(abs(side) > 0.5, min(max(side, -1.0), 1.0), 0.0),
    )


@inline
def power_for(actions: Array, row: int) -> tuple[float, float]:
    if actions.shape[1] == 2:
        return continuous_power(actions[row, 0], actions[row, 1])
    return discrete_power(int(actions[row, 0]))
