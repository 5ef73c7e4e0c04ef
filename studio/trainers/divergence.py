"""What a learner says when its numbers run away."""

from studio.errors import StudioError


def diverged(when: str) -> StudioError:
    return StudioError(
        f"The learner diverged in {when}: its values ran off to infinity or NaN. Lower "
        "learning_rate. Any champion so far is kept."
    )
