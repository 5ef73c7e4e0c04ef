"""Each of DQN's switches does what the textbook says."""

from itertools import product

import numpy as np
import pytest

from studio.lab.setup import make_trainer
from studio.trainers.gradient import fresh_model
from studio.trainers.qlearning import GREEDY, Feedback
from tests.trainers.reference import Net, finite_differences

LANDERS = 4


class Lesson:
    """Four landers feed random transitions to a DQN, which updates once for each step of theirs."""

    def __init__(self, tiny, **switches):
        sizes = {"landers": LANDERS, "update_every": LANDERS, "discount": 0.9, "replay": False}
        self.trainer = make_trainer(tiny("dqn-classic", **sizes | switches))
        self.rng, outputs = np.random.default_rng(0), 4 + self.trainer.options.dueling
        self.learner, self.target = (Net(self.rng, 8, outputs, 1) for _ in range(2))
        self.trainer.shape = self.learner.shape
        none = self.trainer.options.target_network == "none"
        start = fresh_model("weights", self.learner.model.weights)
        start["target"] = (self.learner if none else self.target).model.weights
        self.feedback = Feedback(
            np.zeros((LANDERS, 8), np.float32),
            np.zeros(LANDERS),
            np.zeros(LANDERS, np.int8),
            np.full((1001, LANDERS), GREEDY, np.int8),
            np.zeros((LANDERS, 1), np.float32),
        )
        self.state, self.respond = self.trainer.learner(start, self.feedback, 0)
        self.step(0)

    def step(self, t):
        seen, actions = self.feedback.observations, self.feedback.actions
        before, taken = seen.copy(), actions[:, 0].astype(int)
        seen[:], self.feedback.rewards[:] = (
            self.rng.normal(size=seen.shape),
            self.rng.random(LANDERS),
        )
        self.respond(np.arange(LANDERS), t)
        return before, taken, self.feedback.rewards, seen


def action_values(outputs):
    if outputs.shape[1] == 4:
        return outputs
    return outputs[:, :4] - outputs[:, :4].mean(1, keepdims=True) + outputs[:, 4:]


@pytest.mark.parametrize(
    ("target_network", "double", "dueling"), [*product(["copied", "none"], *[[False, True]] * 2)]
)
def test_an_update_descends_the_squared_td_error(tiny, target_network, double, dueling):
    lesson = Lesson(tiny, target_network=target_network, double=double, dueling=dueling)
    learner, rows = lesson.learner, range(LANDERS)
    before, taken, rewards, after = lesson.step(1)
    judge = learner if target_network == "none" else lesson.target
    picked = action_values((learner if double else judge)(after)).argmax(1)
    goals = rewards + 0.9 * action_values(judge(after))[rows, picked]
    assert (learner(after)[:, :4].argmax(1) != lesson.target(after)[:, :4].argmax(1)).any()

    learner.model.moments[:] = lesson.state["weights.moments"]
    assert learner.gradient == finite_differences(
        lambda genes: (
            ((action_values(learner(before, genes))[rows, taken] - goals) ** 2).mean() / 2
        ),
        learner.genes,
    )
    (policy,) = lesson.trainer.policies(lesson.state | {"weights": learner.model.weights})
    assert policy.network(after) == pytest.approx(action_values(learner(after)), abs=1e-5)


@pytest.mark.parametrize(
    ("target_network", "shares"),
    [("soft", [0.25] * 4), ("copied", [0, 0, 1, 0]), ("none", [1] * 4)],
)
def test_the_target_network_follows_as_told(tiny, target_network, shares):
    lesson = Lesson(tiny, target_network=target_network, target_rate=0.25, target_every=3 * LANDERS)
    for t, share in enumerate(shares, 1):
        old = lesson.state["target"].copy()
        lesson.step(t)
        expected = old + share * (lesson.state["weights"] - old)
        assert lesson.state["target"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("replay", [False, True])
def test_only_with_replay_do_old_transitions_teach(tiny, replay):
    weights = []
    for forgotten in False, True:
        lesson = Lesson(tiny, replay=replay, warm_up=1)
        lesson.step(1)
        lesson.state["replay.0"][:LANDERS] *= not forgotten
        lesson.step(2)
        weights.append(lesson.state["weights"])
    assert np.array_equal(*weights) != replay
