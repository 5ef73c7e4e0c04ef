"""A run as one HTML file that needs nothing else: settings, curves, scores and a landing."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from string import Template

import numpy as np

from studio import __version__
from studio.experiments.labels import shown
from studio.files import resource
from studio.gui.evaluation import figures
from studio.gui.figures.curves import curves
from studio.gui.figures.episodes import each_return
from studio.gui.figures.record import Record, with_world
from studio.gui.plots.export import Style, svg_bytes
from studio.gui.plots.figure import Figure
from studio.gui.training.timeline import moment
from studio.halt import Halt
from studio.lab.config import dump_settings
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.robustness import Grid, Survey, survey
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.render.colours import DARK
from studio.render.video import landing_gif
from studio.sim.gym_engine import GymEngine
from studio.sim.recording import record as record_flights
from studio.task import SOLVED, Episodes, Flight

_WIDE, _HALF = Style(880, 330), Style(432, 270)


@dataclass(frozen=True, eq=False)
class Findings:
    record: Record
    champion: Pilot
    episodes: Episodes
    flight: Flight
    """The test's median episode, so that the picture does not flatter."""
    gif: bytes
    robustness: Survey


def gather(record: Record, champion: Pilot, halt: Halt) -> Findings:
    """The slow half, for a worker thread."""
    with GymEngine() as engine:
        ensure_compiled("flying", halt)
        episodes = evaluate(engine, champion.policy, champion.task, halt=halt)
        median = episodes.seeds[np.argsort(episodes.returns)[[len(episodes) // 2]]]
        (flight,) = record_flights(engine, champion.task, champion.policy, median, halt=halt)
        grid = Grid.around(champion.task)
        *_, robustness = survey(engine, [champion], grid, figures.GRID_EPISODES, halt=halt)
    gif = landing_gif(flight, DARK, record.name)
    return Findings(record, champion, episodes, flight, gif, robustness)


def page(findings: Findings) -> str:
    """The half that draws, for the GUI thread."""
    record, episodes, flight = findings.record, findings.episodes, findings.flight
    config, progress, estimate = record.config, record.progress, Estimate.of(episodes.returns)
    charts = [curve.make() for curve in curves(record).values()]
    tests = figures.returns, figures.lengths, figures.outcomes, figures.fuel
    settings = config.settings()
    words = {
        "name": record.name,
        "about": config.defaults.description,
        "policy": f"{findings.champion.policy.summary}, {config.task.actions} lander",
        "score_label": with_world("Gymnasium score", config.task.world_label),
        "score": str(estimate),
        "verdict": "solved" if estimate.mean >= SOLVED else "not solved",
        "landed": f"{episodes.shares()['landed']:.0%}",
        "on_pad": f"{episodes.on_pad.mean():.0%}",
        "episodes": f"{progress.episodes:,}",
        "steps": f"{progress.steps:,}",
        "seconds": f"{progress.seconds:,.1f} s",
        "engine": config.run.engine,
        "count": str(estimate.count),
        "champion": moment(record, progress.champion_iteration or 0),
        "flight": f"seed {flight.seed}: {flight.outcome.label}, {flight.score:.1f} points",
        "grid": findings.robustness.grid.name,
        "grid_count": str(findings.robustness.score.count),
        "grid_score": str(findings.robustness.score),
        "config": dump_settings(settings).decode(),
        "version": __version__,
    }
    markup = {
        "landing": _picture(findings.gif, "gif", "The champion's flight"),
        "curves": _charts(charts[:1], _WIDE) + _charts(charts[1:], _HALF),
        "evaluation": _charts((test(episodes, config.task) for test in tests), _HALF)
        + _charts(
            [each(episodes, config.task) for each in (each_return, figures.touchdowns)], _WIDE
        ),
        "robustness": _charts(figures.robustness(findings.robustness), _HALF),
        "settings": "".join(
            f'<div title="{escape(option.help)}"><dt>{escape(option.title)}</dt>'
            f"<dd>{escape(shown(settings[option.key]))}</dd></div>\n"
            for group in config.groups
            for option in group.declared()
            if option.key in settings
        ),
    }
    template = Template(resource("report.html").read_text("utf-8"))
    return template.substitute({key: escape(text) for key, text in words.items()} | markup)


def _charts(charts: Iterable[Figure], style: Style) -> str:
    kind = "wide" if style is _WIDE else "half"
    return "".join(_picture(svg_bytes(c, style), "svg+xml", c.title, kind) for c in charts)


def _picture(content: bytes, media: str, description: str, kind: str = "") -> str:
    source = f"data:image/{media};base64,{b64encode(content).decode()}"
    return f'<img class="{kind}" alt="{escape(description)}" src="{source}">\n'
