"""ReLU and tanh networks of every skill, made by imitating a bundled pilot for a while.

    python -m tests.formats.learners COUNT

saves that many as bare weights, imports each, and counts what became of them.
"""

import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from studio.formats.reading import Unclear
from studio.lab.pilots import open_pilot
from studio.sim.fast.engine import FastEngine
from studio.task import Outcome
from tests.formats import samples

SHAPES = [(16,), (64,), (32, 16), (32, 32), (64, 64), (128, 64), (24, 24, 24)]
UPDATES = [0, 10, 40, 150, 400, 1000]
PACKS = [
    lambda layers: samples.torch_zip(samples.state_dict(layers)),
    lambda layers: samples.torch_zip(samples.sequence("net", layers)),
    lambda layers: samples.torch_zip(
        samples.sequence("actor", layers)
        | samples.sequence("critic", samples.random_layers(8, 64, 64, 1))
    ),
    lambda layers: samples.hdf5(samples.keras3_weights(layers)),
    lambda layers: samples.npz(*samples.listed(layers)),
]


@cache
def lessons(name):
    """What a bundled pilot sees on jittery flights, and what it would do there."""
    teacher, rng, seen = open_pilot(name), np.random.default_rng(0), []
    with FastEngine() as engine:
        fleet = engine.launch(teacher.task, np.arange(10_000, 10_100))
        for _ in range(250):
            seen.append(fleet.observations[fleet.flying])
            jitter = rng.normal(0, 0.1, fleet.observations.shape)
            fleet.step(teacher.policy(fleet.observations + jitter))
    observations = np.concatenate(seen)
    return observations, teacher.policy(observations)


def imitate(layers, activation, output, teacher, updates, rng):
    """Adam, in place, on the cross-entropy of the actions or the squared error of the throttles."""
    observations, actions = lessons(teacher)
    arrays = samples.listed(layers)
    moments = [np.zeros((2, *array.shape), "f4") for array in arrays]
    for step in range(1, updates + 1):
        batch = rng.integers(len(actions), size=128)
        inputs = [observations[batch]]
        for matrix, bias in layers[:-1]:
            inputs.append(samples.FUNCTIONS[activation](inputs[-1] @ matrix + bias))
        y = samples.outputs(layers[-1:], "", inputs[-1])
        if output == "argmax":
            odds = np.exp(y - y.max(1, keepdims=True))
            error = odds / odds.sum(1, keepdims=True) - np.eye(4, dtype="f4")[actions[batch]]
        else:
            error = (np.tanh(y) if output == "tanh" else y) - actions[batch]
        gradients = []
        for (matrix, _), x in zip(layers[::-1], inputs[::-1], strict=True):
            gradients[:0] = x.T @ error, error.sum(0)
            error = error @ matrix.T * (x > 0 if activation == "relu" else 1 - x**2)
        for array, gradient, (mean, square) in zip(arrays, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            array -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


def learner(seed):
    """Layers, their activation, and what becomes of their outputs."""
    rng = np.random.default_rng(seed)
    activation = ("relu", "tanh")[seed % 2]
    output = str(rng.choice(["argmax", "clip", "tanh"], p=[0.7, 0.15, 0.15]))
    teacher = str(rng.choice(["dqn", "es-discrete"] if output == "argmax" else ["ga", "es"]))
    hidden = SHAPES[rng.integers(len(SHAPES))]
    layers = samples.random_layers(8, *hidden, 4 if output == "argmax" else 2, seed=seed)
    imitate(layers, activation, output, teacher, rng.choice(UPDATES), rng)
    return layers, activation, output


def verdict(path, layers, activation, output):
    """Whether the true pilot lands, and whether its file is read right, wrong or asked about."""
    truth = samples.pilot_of(layers, activation, "tanh" if output == "tanh" else "linear")
    with FastEngine() as engine:
        outcomes = engine.score(truth.task, truth.policy, np.arange(100)).outcomes
    lands = (outcomes == Outcome.LANDED).mean() >= 0.8

    def right(pilot):
        ours, theirs = (each.policy(samples.OBSERVATIONS) for each in (pilot, truth))
        return ours.shape == theirs.shape and np.allclose(ours, theirs, atol=1e-3)

    try:
        return lands, "right" if right(open_pilot(path)) else "wrong"
    except Unclear as question:
        for place, answer in enumerate(question.answers):
            if right(open_pilot(path, answer)):
                return lands, "asked, later answer" if place else "asked, first answer"
        return lands, "wrong"


def survey(count, folder):
    tally = Counter()
    for seed in range(count):
        layers, activation, output = learner(seed)
        (path := Path(folder, "weights")).write_bytes(PACKS[seed % len(PACKS)](layers))
        lands, result = verdict(path, layers, activation, output)
        lander = "discrete" if output == "argmax" else "continuous"
        tally[lander, activation, "lands" if lands else "does not land", result] += 1
    return tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kind, number in sorted(survey(int(sys.argv[1]), scratch).items()):
            print(f"{number:5}", *kind, sep="  ")
