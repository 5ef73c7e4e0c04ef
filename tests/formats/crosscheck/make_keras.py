"""Keras models of whichever version is installed, and tf2onnx's graphs of them if it is too."""

from importlib.util import find_spec

import keras
import numpy as np
from cases import OBSERVATIONS, expect, place
from keras import layers

keras.utils.set_random_seed(0)
PREFIX = f"keras{keras.__version__[0]}"


def sequential(*stack):
    return keras.Sequential([keras.Input((8,)), *stack])


def actor_critic():
    seen = keras.Input((8,))
    trunk = layers.Dense(32, activation="relu")(seen)
    value = layers.Dense(1)(layers.Dense(16, activation="relu")(trunk))
    return keras.Model(seen, [value, layers.Dense(4, activation="softmax")(trunk)])


def dueling():
    seen = keras.Input((8,))
    trunk = layers.Dense(32, activation="relu")(seen)
    return keras.Model(seen, layers.Add()([layers.Dense(1)(trunk), layers.Dense(4)(trunk)]))


class Agent(keras.Model):
    def __init__(self):
        super().__init__()
        self.dense1 = layers.Dense(32, activation="relu")
        self.dense2 = layers.Dense(32, activation="relu")
        self.V = layers.Dense(1)
        self.A = layers.Dense(4)

    def call(self, x):
        x = self.dense2(self.dense1(x))
        return self.V(x) + self.A(x)

    def get_config(self):
        return {}


def dense(units, activation=None, **settings):
    return layers.Dense(units, activation=activation, **settings)


RELU = {"activation": "relu"}
# Each model, the reading that its bare weights need (None to skip them), and whether it does too.
MODELS = {
    "plain": (sequential(dense(64, "relu"), dense(64, "relu"), dense(4)), RELU, False),
    "deep": (
        sequential(*(dense(16, "tanh") for _ in range(11)), dense(4)),
        {"activation": "tanh"},
        False,
    ),
    "throttles": (sequential(dense(32, "elu"), dense(16, "selu"), dense(2, "tanh")), None, False),
    "smooth": (sequential(dense(32, "swish"), dense(16, "gelu"), dense(2)), None, False),
    "separate": (
        sequential(
            layers.Flatten(),
            dense(32, use_bias=False),
            layers.LeakyReLU(),
            layers.Dropout(0.2),
            dense(16),
            layers.ReLU(),
            dense(16),
            layers.PReLU(),
            dense(4),
            layers.Activation("softmax"),
        ),
        None,
        False,
    ),
    "batch_norm": (
        sequential(dense(32), layers.BatchNormalization(), layers.ReLU(), dense(4)),
        RELU,
        False,
    ),
    "layer_norm": (
        sequential(dense(32), layers.LayerNormalization(), layers.ReLU(), dense(2)),
        None,
        False,
    ),
    "scaled": (
        sequential(layers.Normalization(), layers.Rescaling(0.5, 0.1), dense(16, "relu"), dense(2)),
        None,
        False,
    ),
    "nested": (sequential(sequential(dense(16, "relu"), dense(16, "tanh")), dense(4)), None, False),
    "actor_critic": (actor_critic(), None, False),
    "dueling": (dueling(), RELU, True),
    "subclassed": (Agent(), RELU, True),
}

rng = np.random.default_rng(0)
for name, (model, reading, custom) in MODELS.items():
    model(OBSERVATIONS[:1])
    if name == "scaled":
        model.layers[0].adapt(OBSERVATIONS * 2 + 1)
    else:
        model.set_weights(
            [w + rng.uniform(0, 0.2, w.shape) * (w.ndim == 1) for w in model.get_weights()]
        )
    outputs = model.predict(OBSERVATIONS, batch_size=1000, verbose=0)
    outputs = outputs[1] if isinstance(outputs, list) else outputs
    for suffix in ("keras",) if name == "subclassed" else ("keras", "h5"):
        model.save(str(path := place(f"{PREFIX}_{name}.{suffix}")))
        expect(path, outputs, **(reading if custom else {}))
    if reading:
        for suffix in ("weights.h5", "bare.h5") if PREFIX == "keras2" else ("weights.h5",):
            model.save_weights(str(path := place(f"{PREFIX}_{name}.{suffix}")))
            expect(path, outputs, **reading)
    if name in ("plain", "deep"):
        np.savez(path := place(f"{PREFIX}_{name}.npz"), *model.get_weights())
        expect(path, outputs, **reading)
        np.save(path := place(f"{PREFIX}_{name}.npy"), np.array(model.get_weights(), object))
        expect(path, outputs, **reading)
    # tf2onnx breaks PReLU and LayerNormalization into branching graphs, which the studio refuses.
    if find_spec("tf2onnx") and name not in ("separate", "layer_norm"):
        import tensorflow as tf
        import tf2onnx

        path = place(f"tf2onnx_{name}.onnx")
        tf2onnx.convert.from_keras(model, [tf.TensorSpec((None, 8))], output_path=str(path))
        expect(path, outputs)
