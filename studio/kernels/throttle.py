"""What an action does to the engines: main power from 0 to 1, side power from -1 to 1."""

from studio.kernels.jit import inline, kernel
from studio.task import Array


@inline
def discrete_power(action: int) -> tuple[float, float]:
    return 1.0 * (action == 2), 1.0 * (action == 3) - 1.0 * (action == 1)


@inline
def continuous_power(main: float, side: float) -> tuple[float, float]:
    """Engines cannot run below half power."""
    return (
        (min(main, 1.0) + 1.0) * 0.5 if main > 0.0 else 0.0,
        min(max(side, -1.0), 1.0) if abs(side) > 0.5 else 0.0,
    )


@kernel
def engine_power(actions: Array, power: Array) -> None:
    """Fill (n, 2) power from (n, 2) continuous actions, or from (n, 1) discrete ones."""
    for row in range(len(actions)):
        if actions.shape[1] == 2:
            power[row, 0], power[row, 1] = continuous_power(actions[row, 0], actions[row, 1])
        else:
            power[row, 0], power[row, 1] = discrete_power(int(actions[row, 0]))
