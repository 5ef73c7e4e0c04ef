"""Do explanations hold? Flies mixed pilots, landers and worlds, and audits what is said of each.

python -m benchmarks.explanations [FLIGHTS]
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from studio.ending import Cause, Ending
from studio.explanation.flight import Explanation
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.pilot import Pilot
from studio.policy import NetworkPolicy
from studio.sim.engine import Engine
from studio.sim.gym_engine import GymEngine
from studio.sim.recording import record
from studio.task import Flight, Outcome

WORLDS = (
    {},
    {"wind": True},
    {"gravity": -4.0},
    {"gravity": -11.9, "wind_power": 20.0},
    {"sensor_noise": 0.05, "engine_failure": 0.2},
    {"gravity": "-11.9..-4", "wind_power": "0..20"},
)


def mixed_flights(engine: Engine, count: int) -> Iterator[tuple[Flight, Pilot]]:
    """Two flights each by bundled pilots, most of them damaged so that they fail in many ways."""
    rng, pilots = np.random.default_rng(0), [open_pilot(name) for name in bundled_pilots()]
    for index in range(count // 2):
        pilot = pilots[index % len(pilots)]
        if isinstance(policy := pilot.policy, NetworkPolicy):
            genes = policy.network.genes
            noise = rng.choice([0, 0.2, 0.5, 1]) * genes.std() * rng.standard_normal(len(genes))
            pilot = replace(pilot, policy=NetworkPolicy.from_genes(policy.shape, genes + noise))
        task = pilot.task.changed(**WORLDS[rng.integers(len(WORLDS))])
        for flight in record(engine, task, pilot.policy, 2 * index + np.arange(2)):
            yield flight, pilot


def contradictions(flight: Flight, ending: Ending) -> list[str]:
    """Checked against the bodies' positions, where the explanation reads observed speeds."""
    x, y, angle = flight.poses[:, 0].T.astype(float)
    step, tilt = ending.step, np.degrees(np.arccos(np.cos(angle)))
    vx, vy = (np.diff(track)[max(step - 1, 0)] * 50 for track in (x, y))
    # The hull's origin swings about its centre of mass, 0.1 m away.
    slack = 0.25 + 0.12 * abs(np.diff(angle)[max(step - 1, 0)] * 50)
    speed, clearance = np.hypot(vx, vy), y - np.interp(x, np.linspace(0, 20, 11), flight.terrain)
    legs, fired = flight.observations[:, 6:].any(axis=1), flight.power[-100:].any()
    grounded = legs[-100:].any() or clearance[-100:].max() < 0.75
    fits = {
        Cause.ON_PAD: abs(x[-1] - 10) <= 2,
        Cause.OFF_PAD: abs(x[-1] - 10) > 2,
        Cause.TOO_FAST: speed > 2 - slack and abs(vy) > abs(vx) - slack,
        Cause.SIDEWAYS: speed > 2 - slack and abs(vx) > abs(vy) - slack,
        Cause.TILTED: tilt[step] >= 24.9,
        Cause.TIPPED: tilt[-1] >= 44.9,
        Cause.SCRAPED: tilt[-1] < 45.1,
        Cause.TUMBLED: tilt.max() >= 89.9,
        Cause.DRIFTED: tilt.max() < 90.1,
        Cause.CLIMBED: y[-1] > 13.3,
        Cause.HOVERED: not grounded,
        Cause.FIRING: grounded and fired,
        Cause.UNSETTLED: grounded and not fired,
    }
    checks = {"outcome": ending.cause.outcome == flight.outcome, "cause": fits[ending.cause]}
    if flight.outcome == Outcome.CRASHED:
        checks["near the ground"] = clearance[-1] < 2
    if flight.outcome == Outcome.OUT_OF_BOUNDS:
        checks["side"] = ("right" if x[-1] > 10 else "left") in ending.sentence
        speed = abs(vx)
    figures = {
        r"([\d.]+) m/s": (speed, slack),
        r"tilted (\d+)°": (tilt[step], 0.51),
        r"([\d.]+) m left of": (8 - x[-1], 0.11),
        r"([\d.]+) m right of": (x[-1] - 12, 0.11),
        r"([\d.]+) m up": (max(clearance[-1] - 0.62, 0), 0.06),
    }
    for pattern, (truth, tolerance) in figures.items():
        if said := re.search(pattern, ending.sentence):
            checks[f"{said[0]} against {truth:.2f}"] = abs(float(said[1]) - truth) <= tolerance
    return [name for name, holds in checks.items() if not holds]


def rounding(explanation: Explanation) -> float:
    """The points that the distance term takes up so that the terms sum exactly."""
    flight = explanation.flight
    ends = flight.observations[[0, -1 if flight.outcome == Outcome.TIMED_OUT else -2], :2]
    start, end = np.hypot(*ends.T.astype(float))
    return float(abs(explanation.terms["distance"] - 100 * (start - end)))


def main(count: int) -> None:
    causes, wrong, worst, rounded = Counter[str](), 0, 0.0, 0.0
    with GymEngine(1) as engine:
        for flight, pilot in mixed_flights(engine, count):
            explanation = Explanation.of(flight, pilot)
            worst = max(worst, abs(sum(explanation.terms.values()) - flight.score))
            rounded = max(rounded, rounding(explanation))
            causes[explanation.ending.cause.title] += 1
            if found := contradictions(flight, explanation.ending):
                wrong += 1
                print(f"seed {flight.seed}: {explanation.ending} {found}")
    print(*(f"{number:5} {title}" for title, number in causes.most_common()), sep="\n")
    print(f"{causes.total()} flights, {wrong} contradicted; terms off by at most {worst:.1e}")
    print(f"The distance term took up at most {rounded:.1e} points of rounding")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
