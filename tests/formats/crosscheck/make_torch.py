"""State dicts as people save them, and torch's ONNX exports."""

import argparse
import pickle
from itertools import pairwise

import numpy as np
import torch
from cases import OBSERVATIONS, expect, place
from safetensors.torch import save_file
from torch import nn

torch.manual_seed(0)
X = torch.from_numpy(OBSERVATIONS)
RELU = {"activation": "relu"}


def mlp(*sizes, activation=nn.ReLU, norm=None):
    layers = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), *([norm(outputs)] if norm else []), activation()]
    return nn.Sequential(*layers[: -2 if norm else -1])


class Model(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        self.run = forward
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.run(self, x)


def dueling(m, x):
    advantage = m.advantage(features := m.feature(x).relu())
    return m.value(features) + advantage - advantage.mean(1, keepdim=True)


def shaken(model):
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += torch.randn_like(parameter) / parameter.shape[-1] ** 0.5
        model.train()(X * 2 + 1)  # moves batch normalisation's statistics
    return model.eval()


MODELS = {
    "plain": (mlp(8, 64, 64, 4), RELU),
    "narrow": (mlp(8, 8, 8, 4), RELU),
    "deep": (mlp(8, *[16] * 7, 4, activation=nn.Tanh), {"activation": "tanh"}),
    "batch_norm": (mlp(8, 32, 32, 4, norm=nn.BatchNorm1d), RELU),
    "layer_norm": (mlp(8, 40, 30, 2, norm=nn.LayerNorm), RELU | {"output": "clip"}),
    "trunk": (
        Model(
            lambda m, x: m.actor(m.shared(x).relu()).softmax(-1),
            shared=mlp(8, 32, 32), critic=mlp(32, 32, 1), actor=mlp(32, 32, 4),
        ),
        RELU,
    ),
    "dueling": (
        Model(dueling, feature=mlp(8, 32), value=mlp(32, 32, 1), advantage=mlp(32, 32, 4)), RELU
    ),
    "gaussian": (
        Model(
            lambda m, x: m.fc_mean(m.fc2(m.fc1(x).relu()).relu()).tanh(),
            fc1=nn.Linear(8, 32), fc2=nn.Linear(32, 32),
            fc_logstd=nn.Linear(32, 2), fc_mean=nn.Linear(32, 2),
        ),
        RELU,
    ),
    "fixed_spread": (
        Model(
            lambda m, x: m.actor_mean(x),
            critic=mlp(8, 32, 32, 1), actor_mean=mlp(8, 32, 32, 2, activation=nn.Tanh),
            actor_logstd=nn.Parameter(torch.zeros(1, 2)),
        ),
        {"activation": "tanh"},
    ),
    "chunked": (
        Model(lambda m, x: m.net(x).chunk(2, -1)[0].tanh(), net=mlp(8, 32, 4)),
        RELU | {"output": "tanh"},
    ),
}  # fmt: skip
for name in "ELU", "LeakyReLU", "SiLU", "SELU", "GELU", "Mish", "Softplus", "Sigmoid":
    ours = {"activation": name.lower().replace("leaky", "leaky_"), "output": "clip"}
    MODELS[name] = mlp(8, 24, 24, 2, activation=getattr(nn, name)), ours

torch.set_grad_enabled(False)
for name, (model, reading) in MODELS.items():
    outputs = shaken(model)(X)
    torch.save(model.state_dict(), path := place(f"torch_{name}.pth"))
    expect(path, outputs, **reading)
    save_file(model.state_dict(), path := place(f"torch_{name}.safetensors"))
    expect(path, outputs, **reading)
    torch.onnx.export(
        model, X[:2], path := place(f"traced_{name}.onnx"), dynamo=False, opset_version=17
    )
    expect(path, outputs)
    torch.onnx.export(model, X[:2], path := place(f"dynamo_{name}.onnx"))
    expect(path, outputs)

model = MODELS["plain"][0]
state, optimiser = model.state_dict(), torch.optim.Adam(model.parameters(), lr=0)
with torch.enable_grad():
    model(X).sum().backward()
optimiser.step()
checkpoint = {
    "episode": np.int64(7),
    "best": np.float64(201.5),
    "scores": [np.float32(score) for score in range(500)],
    "history": np.arange(36.0),
    "args": argparse.Namespace(lr=0.1),
    "optimizer_state_dict": optimiser.state_dict(),
    "target_net": mlp(8, 64, 64, 4).state_dict(),
    "policy_net": state,
}
flat = nn.utils.parameters_to_vector(model.parameters())
VARIANTS = {
    "checkpoint": checkpoint,
    "parallel": {f"module.{key}": value for key, value in state.items()},
    "double": {key: value.double() for key, value in state.items()},
    "strided": {key: value.t().contiguous().t() for key, value in state.items()},
    "views": {key: torch.stack([value + 1, value], -1)[..., 1] for key, value in state.items()},
    "parameters": list(model.parameters()),
}
for name, saved in VARIANTS.items():
    for zipped in True, False:
        path = place(f"torch_{name}_{'zip' if zipped else 'old'}.pt")
        torch.save(saved, path, _use_new_zipfile_serialization=zipped)
        expect(path, model(X), **RELU)
torch.save(flat, path := place("torch_flat.npy"))
expect(path, model(X), **RELU, layout="outputs-by-inputs")
(path := place("torch_pickled.pkl")).write_bytes(pickle.dumps(state))
expect(path, model(X), **RELU)
for name in "bfloat16", "float16":
    narrowed = model.to(getattr(torch, name)).state_dict()
    paths = place(f"torch_{name}.pth"), place(f"torch_{name}.safetensors")
    torch.save(narrowed, paths[0])
    save_file(narrowed, paths[1])
    for path in paths:
        expect(path, model.float()(X), **RELU)
