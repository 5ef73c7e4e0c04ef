"""How a rate falls over a run."""


def halved(start: float, half_life: float, floor: float, time: int) -> float:
    """A schedule that halves once in every `half_life`, down to a floor."""
    return max(start * 0.5 ** (time / half_life), min(floor, start))
