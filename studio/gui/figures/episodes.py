"""The plot that courses ask for: the return of each episode of a test."""

import numpy as np

from studio.gui.figures.record import with_world
from studio.gui.plots.figure import SOLVED_RULE, Chart, Dots, Line
from studio.lab.evaluation import Estimate
from studio.task import ENDINGS, Episodes, Outcome, Task

MOST_DOTS = 2000


def each_return(episodes: Episodes, task: Task) -> Chart:
    x, y = np.arange(1.0, len(episodes) + 1), episodes.returns
    estimate, ends = Estimate.of(y), episodes.outcomes
    dotted = [(end, (ends == end) & (x <= MOST_DOTS)) for end in ENDINGS if end in ends[:MOST_DOTS]]
    outcomes = (Outcome(outcome).key for outcome in ends.tolist())
    rows = zip(x.tolist(), episodes.seeds.tolist(), y.tolist(), outcomes, strict=True)
    return Chart(
        with_world("Return of each test episode", task.world_label),
        "Episode",
        "Return",
        [
            Line("", x, y, "muted", width=1, faint=True),
            Line(f"mean {estimate}".replace("-", "−"), x[[0, -1]], np.full(2, estimate.mean), 0),
            *(Dots(end.label, x[which], y[which], end.key, size=5) for end, which in dotted),
        ],
        rules=[SOLVED_RULE],
        x_range=(0, len(episodes) + 1),
        table=[("episode", "seed", "return", "outcome"), *rows],
    )
