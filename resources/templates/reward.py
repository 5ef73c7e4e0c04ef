"""A reward that also minds the lander's tilt. The score stays Gymnasium's, whatever this says."""


def reward(step):
    """Each array has a row for each lander. Return one reward for each row.

    step.observation, step.next_observation: x, y, vx, vy, angle, spin, right leg, left leg
    step.action, step.reward (Gymnasium's), step.terminated, step.truncated
    """
    tilt = abs(step.next_observation[:, 4])
    return step.reward - 0.5 * tilt
