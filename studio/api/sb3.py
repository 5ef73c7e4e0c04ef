"""`make_sb3_vec`. Only calling it needs Stable-Baselines3, so `from studio import *` does not."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from studio.sim.vector_env import make_vec

if TYPE_CHECKING:
    from studio.sim.sb3_env import LanderVecEnv


def make_sb3_vec(num_envs: int = 1, *, seed: int | None = None, **keywords: Any) -> LanderVecEnv:
    """LunarLander-v3 on the fast engine, for Stable-Baselines3. It takes `make_vec`'s keywords."""
    if not find_spec(name := "stable_baselines3"):
        raise ModuleNotFoundError(
            "studio.make_sb3_vec needs Stable-Baselines3: pip install stable-baselines3", name=name
        )
    from studio.sim.sb3_env import LanderVecEnv

    envs = LanderVecEnv(make_vec(num_envs, **keywords))
    envs.seed(seed)
    return envs
