"""`evaluate`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer

from studio.cli import flags
from studio.cli.grid import grid_fields, grid_text
from studio.cli.reading import open_as_told, with_reading_flags
from studio.cli.terminal import compile_first, halt_on_interrupt, report
from studio.lab.evaluation import Estimate, evaluate_in_parts
from studio.lab.robustness import Grid, Survey, survey
from studio.lab.setup import make_engine
from studio.pilot import Pilot
from studio.progress_bar import progress_bar
from studio.seeds import TEST_EPISODES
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
    sample: Annotated[
        bool,
        typer.Option("--sample", help="Draw actions at random, as ppo and sac did in training."),
    ] = False,
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    sensor_noise: flags.SensorNoise = None,
    engine_failure: flags.EngineFailure = None,
    grid: Annotated[
        bool, typer.Option("--grid", help="Fly that many in each of five by five worlds.")
    ] = False,
    axes: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="The grid's: two of gravity, wind, noise and failure. It means --grid.",
        ),
    ] = None,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Score a pilot, in the world that it was trained in unless told otherwise."""
    world = flags.given(context.params, flags.WORLD)
    worlds = Grid.parse(axes, world) if grid or axes is not None else None
    title = "Gymnasium score" if engine == "gymnasium" else "Fast engine's estimate"
    title += " with sampled actions" * sample
    with make_engine(engine, threads, local=True) as flier:
        pilot = open_as_told(path, context)
        task = pilot.task.changed(**world)
        with halt_on_interrupt() as halt:
            compile_first("training" if engine == "fast" else "flying", halt)
            if worlds:
                result = _last(
                    survey(flier, [pilot], worlds, episodes, first_seed, sample=sample, halt=halt)
                )
                fields, lines = grid_fields(result), grid_text(result, title)
            else:
                parts = evaluate_in_parts(
                    flier, pilot.policy, task, episodes, first_seed, sample=sample, halt=halt
                )
                fields, lines = _described(_joined(parts, episodes), pilot, task.world_label, title)
    fields |= {"engine": engine, "sampled": sample, "assumed": pilot.assumed}
    fields["notes"] = list(pilot.notes)
    heading = f"{pilot.name}: {pilot.policy.summary}, {task.actions} lander"
    report(as_json, fields, "\n".join([heading, *pilot.notes, *lines]))


def _last(surveys: Iterator[Survey]) -> Survey:
    with progress_bar() as show:
        for each in surveys:
            show(each.done, f"{len(each.cells)} of {len(each.grid.cells)} worlds")
    return each


def _joined(parts: Iterator[Episodes], episodes: int) -> Episodes:
    kept, flown = [], 0
    with progress_bar() as show:
        for part in parts:
            kept.append(part)
            if (flown := flown + len(part)) < episodes:
                show(flown / episodes, f"{flown:,} of {episodes:,} episodes")
    return Episodes.joined(kept)


def _described(
    result: Episodes, pilot: Pilot, world: str, title: str
) -> tuple[dict[str, Any], list[str]]:
    estimate, keys = Estimate.of(result.returns), [outcome.key for outcome in Outcome]
    fields = {
        "mean": estimate.mean,
        "std": estimate.std,
        "ci95": estimate.ci95,
        "world": world or "standard",
        "returns": result.returns.tolist(),
        "lengths": result.lengths.tolist(),
        "on_pad": result.on_pad.tolist(),
        "outcomes": [keys[outcome] for outcome in result.outcomes.tolist()],
    }
    shares = (f"{key.replace('_', ' ')} {share:.1%}" for key, share in result.shares().items())
    return fields, [
        pilot.marked(
            f"{title}{f' ({world})' if world else ''}: {estimate} over {len(result):,} episodes"
        ),
        f"{', '.join(shares)}; on the pad {result.on_pad.mean():.1%}",
    ]
