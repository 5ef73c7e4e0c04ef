"""Barely trained Stable-Baselines3 models, and their documented export to ONNX."""

import gymnasium as gym
import torch
from cases import OBSERVATIONS, expect, place
from sb3_contrib import ARS, QRDQN, TQC, TRPO
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

torch.set_num_threads(1)
torch.distributions.Distribution.set_default_validate_args(False)  # The exporter trips on them.


class Features(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 32)
        self.net = nn.Sequential(nn.Linear(8, 32), nn.Tanh())

    def forward(self, x):
        return self.net(x)


class Greedy(nn.Module):
    def __init__(self, part):
        super().__init__()
        self.part = part

    def forward(self, observation):
        return self.part(observation, deterministic=True)


def make(name, algorithm, continuous, policy=None, normalise=None, reading=None, **settings):
    env = DummyVecEnv([lambda: gym.make("LunarLander-v3", continuous=continuous)])
    env = env if normalise is None else VecNormalize(env, **normalise)
    if algorithm in (PPO, TRPO):
        settings |= {"n_steps": 128, "batch_size": 128}
    elif algorithm not in (A2C, ARS):
        settings |= {"buffer_size": 1000, "learning_starts": 1000}
    model = algorithm(
        settings.pop("kind", "MlpPolicy"), env, policy_kwargs=policy, seed=0, **settings
    )
    if algorithm is not ARS:
        model.learn(256)
    with torch.no_grad():  # so that actions are varied, and squashing shows
        for parameter in model.policy.parameters():
            parameter += torch.randn_like(parameter) * 1.5 / parameter.shape[-1] ** 0.5
    model.save(path := place(f"sb3_{name}.zip"))
    seen = OBSERVATIONS
    if normalise is not None:
        env.save(path.with_name("vecnormalize.pkl"))
        seen = env.normalize_obs(seen)
    expect(path, model.predict(seen, deterministic=True)[0], **(reading or {}))
    return model


def export(name, model, part):
    for dynamo in False, True:
        path = place(f"sb3_{name}_{'dynamo' if dynamo else 'traced'}.onnx")
        settings = {"external_data": False} if dynamo else {"opset_version": 17}
        torch.onnx.export(part.eval(), torch.randn(1, 8), path, dynamo=dynamo, **settings)
        expect(path, model.predict(OBSERVATIONS, deterministic=True)[0])


for continuous in False, True:
    lander = "continuous" if continuous else "discrete"
    ppo = make(f"ppo_{lander}", PPO, continuous)
    export(f"ppo_{lander}", ppo, Greedy(ppo.policy))
    make(f"a2c_{lander}", A2C, continuous)
    make(f"trpo_{lander}", TRPO, continuous, normalise={})
    make(f"ars_{lander}", ARS, continuous)
    make(f"ars_linear_{lander}", ARS, continuous, kind="LinearPolicy")
for activation in "ReLU ELU LeakyReLU SiLU SELU GELU Mish Sigmoid Softplus".split():  # noqa: SIM905
    shape = {"net_arch": {"pi": [48, 24, 12], "vf": [16]}, "activation_fn": getattr(nn, activation)}
    make(f"ppo_{activation}", PPO, True, shape)
make("ppo_linear", PPO, False, {"net_arch": []})
make("ppo_sde", PPO, True, use_sde=True)
make("ppo_sde_squashed", PPO, True, {"squash_output": True}, use_sde=True)
make("ppo_tight_clip", PPO, True, normalise={"clip_obs": 1.5})
make("ppo_rewards_only", PPO, True, normalise={"norm_obs": False})
make(
    "ppo_extractor",
    PPO,
    False,
    {"features_extractor_class": Features},
    reading={"activation": "tanh"},
)
dqn = make("dqn", DQN, False)
export("dqn", dqn, Greedy(dqn.policy))
make("dqn_tanh", DQN, False, {"net_arch": [32] * 6, "activation_fn": nn.Tanh}, normalise={})
make("qrdqn", QRDQN, False, {"n_quantiles": 17})
sac = make("sac", SAC, True)
export("sac", sac, Greedy(sac.policy.actor))
make("sac_sde", SAC, True, use_sde=True)
make("sac_normalised", SAC, True, {"net_arch": {"pi": [40], "qf": [20]}}, normalise={})
td3 = make("td3", TD3, True)
export("td3", td3, td3.policy.actor)
make("ddpg", DDPG, True, {"net_arch": [32, 32]})
make("tqc", TQC, True)
