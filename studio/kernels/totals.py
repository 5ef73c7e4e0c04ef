"""An episode's running totals, as both engines keep them: a column of floats for each episode."""

from studio.kernels.jit import kernel
from studio.kernels.reward import (
    FLYING,
    VY_UNIT,
    X_UNIT,
    adjustment,
    fuel_for,
    is_ordinary,
    terms_of,
    touches_down,
)
from studio.kernels.throttle import power_for
from studio.task import Array

GIVEN, LOST = range(2)  # the engines' power, and what a failure kept from them
TOTALS = 9
RETURN, OBJECTIVE, LENGTH, FUEL, SECONDS, FINAL_X, TOUCHED, TOUCHDOWN_X, TOUCHDOWN_VY = range(
    TOTALS
)


@kernel
def tally(
    rows: Array,
    previous: Array,
    actions: Array,
    observations: Array,
    rewards: Array,
    outcomes: Array,
    failed: Array,
    factors: Array,
    unadjusted: Array,
    elapsed: float,
    power: Array,
    objective: Array,
    totals: Array,
) -> int:
    """Book a step of these landers. Moves those still flying to the front, and counts them.

    The step's objective is `unadjusted`, plus its terms by their factors if there are any.
    """
    flying = 0
    for row in rows:
        before, after, outcome = previous[row], observations[row], float(outcomes[row])
        main, side = power_for(actions, row)
        power[LOST, row, 0], power[LOST, row, 1] = main * failed[row], side * failed[row]
        if failed[row]:
            main = side = 0.0
        power[GIVEN, row, 0], power[GIVEN, row, 1] = main, side
        objective[row] = unadjusted[row]
        if len(factors):
            objective[row] += adjustment(factors, terms_of(before, after, main, side, outcome))
        totals[RETURN, row] += rewards[row]
        totals[OBJECTIVE, row] += objective[row]
        totals[LENGTH, row] += 1
        totals[FUEL, row] += fuel_for(main, side) * is_ordinary(outcome)
        totals[SECONDS, row] += elapsed / len(rows)
        totals[FINAL_X, row] = (after[0] + 1) * X_UNIT
        if not totals[TOUCHED, row] and touches_down(before, after, outcome):
            totals[TOUCHED, row], totals[TOUCHDOWN_X, row] = 1, totals[FINAL_X, row]
            totals[TOUCHDOWN_VY, row] = before[3] * VY_UNIT
        for k in range(len(after)):
            before[k] = after[k]
        rows[flying] = row
        flying += outcome == FLYING
    return flying
