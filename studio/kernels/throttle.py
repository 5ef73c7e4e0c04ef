"""What an action does to the engines: main power from 0 to 1, side power from -1 to 1.

Kernels take actions as float32 rows: two throttles, or the number of one discrete action.
"""

from studio.kernels.jit import inline, kernel
from studio.kernels.vectors import where
from studio.task import MAIN_FUEL, SIDE_FUEL, Array, Outcome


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


@inline
def fuel_for(main: float, side: float) -> float:
    return main * MAIN_FUEL + abs(side) * SIDE_FUEL


@kernel
def tally(
    rows: Array,
    actions: Array,
    rewards: Array,
    outcomes: Array,
    elapsed: float,
    power: Array,
    fuel: Array,
    returns: Array,
    lengths: Array,
    fuel_totals: Array,
    seconds: Array,
) -> int:
    """Book a step of these landers. Moves those still flying to the front, and counts them."""
    flying = 0
    for row in rows:
        main, side = power_for(actions, row)
        power[row, 0], power[row, 1] = main, side
        # The reward for an ending replaces the step's own, fuel included.
        charged = outcomes[row] == Outcome.FLYING.value or outcomes[row] == Outcome.TIMED_OUT.value
        fuel[row] = fuel_for(main, side) * charged
        returns[row] += rewards[row]
        lengths[row] += 1
        fuel_totals[row] += fuel[row]
        seconds[row] += elapsed / len(rows)
        rows[flying] = row
        flying += outcomes[row] == Outcome.FLYING.value
    return flying
