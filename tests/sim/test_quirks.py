"""Each way in which Box2D's lander departs from plain mechanics, as one recorded flight.

quirks.toml holds a seed and an evolved pilot's discrete actions for each. The test checks that the
quirk really happens in Gymnasium, and that the fast engine follows the flight through it.
"""

import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from studio.sim.gym_engine import gymnasium_settings
from studio.task import Outcome, Task

FACE_OF_LEG = 2  # Box2D's manifold type where a vertex of the ground meets a face of the leg


class Frame:
    def __init__(self, lander, observation, reward, ended):
        self.observation, self.reward, self.ended = observation, reward, ended
        self.crashed = lander.game_over
        self.splay = max(abs(leg.joint.angle) for leg in lander.legs)
        self.spin = abs(lander.lander.angularVelocity)
        touching = [[c.contact for c in leg.contacts if c.contact.touching] for leg in lander.legs]
        self.segments = [{c.fixtureA.shape.vertices[0][0] for c in leg} for leg in touching]
        self.manifolds = [
            (c.manifold.type_, c.manifold.pointCount) for leg in touching for c in leg
        ]


def swapped(before, now, flag):
    """A foot left one segment and met another in one step, and ended with this flag."""
    return any(
        a and b and not a & b and now.observation[6 + side] == flag
        for side, (a, b) in enumerate(zip(before.segments, now.segments, strict=True))
    )


QUIRKS = {
    "falls_asleep": lambda _, now: now.ended and now.reward == 100,
    "flag_clears_while_standing": lambda before, now: any(
        len(before.segments[side]) == 2 and now.segments[side] and not now.observation[6 + side]
        for side in (0, 1)
    ),
    "newer_contact_begins_first": lambda before, now: swapped(before, now, 0),
    "older_contact_begins_last": lambda before, now: swapped(before, now, 1),
    "foot_stands_on_two_points": lambda _, now: any(count == 2 for _, count in now.manifolds),
    "peak_strikes_a_legs_side": lambda _, now: any(
        kind == FACE_OF_LEG for kind, _ in now.manifolds
    ),
    "legs_give_way_and_recover": lambda _, now: now.splay > 0.65 and not now.crashed,
    "legs_give_way_and_hull_hits": lambda _, now: (
        now.crashed and now.splay > 0.7 and abs(now.observation[4]) < 0.2
    ),
    "peak_strikes_the_hull": lambda _, now: now.crashed and not any(now.segments),
    "fast_spin": lambda _, now: now.spin > 8 and not any(now.segments),
}


def replay(engine, task, seed, actions):
    """Each step's frame in Gymnasium, with the fast engine's observation and outcome."""
    env = gymnasium.make("LunarLander-v3", **gymnasium_settings(task))
    env.reset(seed=seed)
    fleet = engine.launch(task, np.array([seed]))
    for action in map(int, actions):
        frame = Frame(env.unwrapped, *env.step(action)[:3])
        fleet.step(np.array([action]))
        yield frame, fleet.observations[0].copy(), Outcome(fleet.outcomes[0])


@pytest.mark.parametrize("quirk", QUIRKS)
def test_the_fast_engine_has_the_quirk(fast, quirk):
    case = tomllib.loads(Path(__file__).with_name("quirks.toml").read_text())[quirk]
    task = Task(actions="discrete", wind=case["wind"])
    steps = list(replay(fast, task, case["seed"], "".join(case["actions"])))
    frames = [frame for frame, _, _ in steps]
    assert any(map(QUIRKS[quirk], frames, frames[1:], strict=False))
    for frame, observation, outcome in steps:
        assert (outcome != Outcome.FLYING) == frame.ended
        assert (outcome == Outcome.CRASHED) == frame.crashed
        if not frame.crashed:  # The hull's own impact is not solved: the episode is over.
            np.testing.assert_allclose(observation, frame.observation, atol=3e-3)
