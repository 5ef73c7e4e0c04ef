"""A PID pilot. Save this file while it is open in the window, and it flies again."""

continuous = True
drift = 0.0  # Globals start afresh in each episode.


def act(observation):
    global drift
    x, y, vx, vy, angle, spin, right_leg, left_leg = observation
    if right_leg or left_leg:
        return [-1, 0]

    # Lean against the distance from the pad, its sum so far and its rate of change.
    drift = 0.99 * drift + x / 50
    lean = max(-0.35, min(0.35, 0.6 * x + 0.1 * drift + 1.0 * vx))
    side = 12 * (angle - lean) + 14 * spin

    # Sink more slowly near the ground, and wait while still off to one side.
    sink = -0.12 - 0.6 * y + 0.7 * abs(x)
    main = 12 * (sink - vy)
    return [main, side]
