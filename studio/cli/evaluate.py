"""`evaluate`."""

from typing import Annotated, Literal

import typer

from studio.cli import flags
from studio.cli.reading import open_as_told, with_reading_flags
from studio.cli.terminal import compile_first, report
from studio.lab.evaluation import Estimate, evaluate_in_parts
from studio.lab.setup import make_engine
from studio.progress_bar import progress_bar
from studio.seeds import TEST_EPISODES
from studio.sim.engine import NEVER
from studio.task import Episodes, Outcome


@with_reading_flags
def evaluate(
    context: typer.Context,
    path: flags.PilotPath,
    episodes: Annotated[int, typer.Option(help="How many to fly.")] = TEST_EPISODES,
    first_seed: Annotated[int, typer.Option(help="Seeds count up from this.")] = 0,
    engine: Annotated[
        Literal["gymnasium", "fast"], typer.Option(help="Only Gymnasium's score is the real one.")
    ] = "gymnasium",
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Score a pilot, in the world that it was trained in unless told otherwise."""
    parts: list[Episodes] = []
    with make_engine(engine, threads) as flier:
        pilot = open_as_told(path, context)
        task = pilot.task.changed(**flags.given(context.params, flags.WORLD))
        compile_first("training" if engine == "fast" else "flying", NEVER)
        with progress_bar() as show:
            for part in evaluate_in_parts(flier, pilot.policy, task, episodes, first_seed):
                parts.append(part)
                flown = int(part.seeds[-1]) - first_seed + 1
                if flown < episodes:
                    show(flown / episodes, f"{flown:,} of {episodes:,} episodes")
    result = Episodes.joined(parts)
    estimate, world = Estimate.of(result.returns), task.world_label
    keys = [outcome.key for outcome in Outcome]
    fields = {
        "mean": estimate.mean,
        "std": estimate.std,
        "ci95": estimate.ci95,
        "engine": engine,
        "world": world or "standard",
        "assumed": pilot.assumed,
        "notes": list(pilot.notes),
        "returns": result.returns.tolist(),
        "lengths": result.lengths.tolist(),
        "on_pad": result.on_pad.tolist(),
        "outcomes": [keys[outcome] for outcome in result.outcomes.tolist()],
    }
    title = "Gymnasium score" if engine == "gymnasium" else "Fast engine's estimate"
    shares = (f"{key.replace('_', ' ')} {share:.1%}" for key, share in result.shares().items())
    lines = [
        f"{pilot.name}: {pilot.policy.summary}, {task.actions} lander",
        *pilot.notes,
        pilot.marked(
            f"{title}{f' ({world})' if world else ''}: {estimate} over {episodes:,} episodes"
        ),
        f"{', '.join(shares)}; on the pad {result.on_pad.mean():.1%}",
    ]
    report(as_json, fields, "\n".join(lines))
