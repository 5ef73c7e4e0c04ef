"""SBX's SAC on EnvPool. It needs sbx-rl."""

import os
from time import time

import numpy as np

from benchmarks.sb3 import TARGET, envpool_vec

LANDERS, CHECK_EVERY, MOST_STEPS = 16, 8000, 1_000_000
# Those of the studio's own preset, with fewer and larger batches, which suit JAX.
SAC_SETTINGS = {
    "learning_rate": 0.002,
    "batch_size": 256,
    "gradient_steps": 2,
    "learning_starts": 2000,
    "gamma": 0.995,
    "tau": 0.02,
    "n_steps": 5,
    "ent_coef": "auto_0.2",
    "policy_kwargs": {"net_arch": [64, 64]},
}


def solve(seed: int) -> dict[str, float]:
    """Train until 100 greedy episodes average TARGET. Those checks are not timed."""
    from sbx import SAC

    envs = envpool_vec(seed, "LunarLanderContinuous-v3", LANDERS)
    model, checking = SAC("MlpPolicy", envs, seed=seed, **SAC_SETTINGS), 0.0
    score = -np.inf
    while score < TARGET and model.num_timesteps < MOST_STEPS:
        model.learn(CHECK_EVERY, reset_num_timesteps=False)
        began, score = time(), _greedy_mean(model)
        checking += time() - began
    seconds = time() - float(os.environ["LAUNCHED"]) - checking
    return {"seconds": seconds, "steps": model.num_timesteps, "score": score}


def _greedy_mean(model: object) -> float:
    import envpool

    pool = envpool.make_gymnasium("LunarLanderContinuous-v3", num_envs=100, seed=10**6)
    (observations, info), returns = pool.reset(), np.zeros(100)
    seen = observations.copy()
    while len(rows := info["env_id"]):
        seen[rows] = observations
        actions = model.predict(seen, deterministic=True)[0]
        observations, rewards, ended, timed_out, info = pool.step(actions[rows], rows)
        returns[info["env_id"]] += rewards
        flying = ~(ended | timed_out)
        observations, info = observations[flying], {"env_id": info["env_id"][flying]}
    return float(returns.mean())
