"""The learning algorithms. To add one, write its file, list it here and give it a preset."""

from typing import Any

from studio.trainers import cma_es, dqn, es, ga, map_elites, neat, ppo, q_rbf, q_table, sac
from studio.trainers.base import Trainer

TRAINERS: dict[str, type[Trainer[Any]]] = {
    "ga": ga.GA,
    "es": es.ES,
    "cma-es": cma_es.CMAES,
    "neat": neat.NEAT,
    "map-elites": map_elites.MapElites,
    "q-rbf": q_rbf.QRBF,
    "q-table": q_table.QTable,
    "dqn": dqn.DQN,
    "ppo": ppo.PPO,
    "sac": sac.SAC,
}
