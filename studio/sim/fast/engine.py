from studio.sim.gym_engine import GymEngine


class FastEngine(GymEngine):
    pass
