"""`lander-studio` with EnvPool in place of the fast engine, so that the very same GA runs on it."""

import numpy as np

from studio.halt import Halt
from studio.objective import RewardModel
from studio.policy import NetworkPolicy
from studio.seeds import Seeds
from studio.sim.engine import Flyer
from studio.sim.fast.engine import FastEngine
from studio.task import Array, Episodes, Outcome, Task


class EnvPoolEngine(FastEngine):
    def _fly(
        self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt, model: RewardModel
    ) -> Episodes:
        import envpool

        if isinstance(flyer, NetworkPolicy):
            flyer = flyer.alone
        pool = envpool.make_gymnasium(
            "LunarLanderContinuous-v3",
            num_envs=len(seeds),
            num_threads=self.threads,
            env_seed=(seeds % 2**31).tolist(),  # EnvPool is seeded only when it is made.
        )
        episodes, (observations, info) = Episodes.blank(seeds), pool.reset()
        rows = info["env_id"]
        while len(rows):
            actions = flyer.act(observations, members[rows])
            observations, rewards, ended, timed_out, info = pool.step(actions, rows)
            rows, flying = info["env_id"], ~(ended | timed_out)
            episodes.returns[rows] += rewards
            episodes.lengths[rows] += 1
            episodes.outcomes[rows] = np.where(rewards == 100, Outcome.LANDED, Outcome.CRASHED)
            observations, rows = observations[flying], rows[flying]
        episodes.objective[:] = episodes.returns
        return episodes


if __name__ == "__main__":
    from studio.cli import main
    from studio.lab import setup

    setup.FastEngine = EnvPoolEngine
    main()
