"""Stable-Baselines3's PPO on the fast engine and on EnvPool. It needs stable-baselines3."""

from statistics import median
from time import time
from typing import Any

import numpy as np

from benchmarks.measure import call, row, spread

LANDERS, TARGET, MOST_STEPS = 128, 220, 2_000_000
PPO_SETTINGS = {
    "n_steps": 64,
    "batch_size": 1024,
    "n_epochs": 2,
    "learning_rate": 0.005,
    "gamma": 0.999,
    "gae_lambda": 0.97,
    "ent_coef": 0.005,
    "policy_kwargs": {"net_arch": [32, 32]},
}


def envpool_vec(seed: int, name: str = "LunarLander-v3", landers: int = LANDERS) -> Any:
    import envpool
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor

    pool = envpool.make_gymnasium(name, num_envs=landers, num_threads=2, seed=seed)

    class Adapter(VecEnv):
        def reset(self) -> Any:
            return pool.reset()[0]

        def step_async(self, actions: Any) -> None:
            self.actions = actions

        def step_wait(self) -> Any:
            observations, rewards, ended, timed_out, _ = pool.step(self.actions)
            infos: list[dict[str, Any]] = [{} for _ in range(landers)]
            if len(rows := np.flatnonzero(done := ended | timed_out)):
                for index in rows:
                    infos[index]["terminal_observation"] = observations[index].copy()
                    infos[index]["TimeLimit.truncated"] = not ended[index]
                fresh, info = pool.reset(rows)
                observations[info["env_id"]] = fresh
            return observations, rewards, done, infos

        def get_attr(self, *_: Any) -> list[None]:
            return [None] * landers

        close = set_attr = env_method = env_is_wrapped = get_attr

    return VecMonitor(Adapter(landers, pool.observation_space, pool.action_space))


def solve(engine: str, seed: int) -> dict[str, float]:
    """Train until the last 100 episodes average TARGET. The test on Gymnasium is not timed."""
    import os

    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    import studio

    torch.set_num_threads(1)
    envs = envpool_vec(seed) if engine == "EnvPool" else studio.make_sb3_vec(LANDERS)
    envs = VecNormalize(envs, gamma=PPO_SETTINGS["gamma"])
    model = PPO("MlpPolicy", envs, seed=seed, device="cpu", **PPO_SETTINGS)

    def unsolved(*_: object) -> bool:
        if model.num_timesteps % (LANDERS * PPO_SETTINGS["n_steps"]):
            return True
        returns = [episode["r"] for episode in model.ep_info_buffer]
        return len(returns) < 100 or np.mean(returns) < TARGET

    model.learn(MOST_STEPS, unsolved)
    seconds = time() - float(os.environ["LAUNCHED"])
    scores = {"sampled": _test(model, greedy=False), "greedy": _test(model, greedy=True)}
    return {"seconds": seconds, "steps": model.num_timesteps} | scores


def _test(model: Any, *, greedy: bool) -> float:
    import gymnasium

    envs = gymnasium.make_vec("LunarLander-v3", 100)
    observations, returns, flying = envs.reset(seed=10**6)[0], np.zeros(100), np.ones(100, bool)
    while flying.any():
        actions = model.predict(model.env.normalize_obs(observations), deterministic=greedy)[0]
        observations, rewards, ended, timed_out, _ = envs.step(actions)
        returns += rewards * flying
        flying &= ~(ended | timed_out)
    return float(returns.mean())


def sb3() -> None:
    """Seconds from launch until SB3's PPO averages 220 in training, on seeds 0 to 4."""
    runs: dict[str, list[dict[str, float]]] = {"make_sb3_vec": [], "EnvPool": []}
    for seed in range(5):
        for engine, results in runs.items():
            results.append(call(solve, engine, seed).result)
    row("Engine", "Seconds", "Million steps", "Gymnasium score, sampled", "Greedy")
    for engine, results in runs.items():
        seconds, steps, *scores = ([each[key] for each in results] for key in results[0])
        row(engine, spread(seconds), spread([n / 1e6 for n in steps], 2), *map(spread, scores))
    ours, theirs = (median(each["seconds"] for each in results) for results in runs.values())
    print(f"The fast engine takes {ours / theirs:.0%} of EnvPool's time.")
