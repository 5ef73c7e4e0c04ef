"""`explain`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from studio.cli import flags
from studio.cli.drawing import write_figure
from studio.cli.reading import open_as_told, with_reading_flags
from studio.cli.terminal import compile_first, report
from studio.explanation.flight import Explanation
from studio.gui.explain.figures import flight_chart
from studio.gui.plots.style import Style, check_format
from studio.halt import NEVER
from studio.lab.evaluation import MAX_SEED
from studio.lab.exports import check_export
from studio.lab.pilots import locate
from studio.render.colours import DARK, LIGHT
from studio.sim.gym_engine import GymEngine
from studio.sim.recording import record


@with_reading_flags
def explain(
    context: typer.Context,
    path: flags.PilotPath,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Which episode to fly.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.png|svg|pdf|csv", help="Write its telemetry.")
    ] = None,
    dark: Annotated[bool, typer.Option("--dark", help="For slides, not for print.")] = False,
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    sensor_noise: flags.SensorNoise = None,
    engine_failure: flags.EngineFailure = None,
    as_json: flags.Json = False,
) -> None:
    """Say how one of a pilot's Gymnasium flights ended, and where its points came from."""
    if out:
        check_format(out)
        check_export(out, [locate(path)[0]])
    with GymEngine(threads=1) as engine:
        pilot = open_as_told(path, context)
        task = pilot.task.changed(**flags.given(context.params, flags.WORLD))
        compile_first("flying", NEVER)
        [flight] = record(engine, task, pilot.policy, np.array([seed]))
    explanation = Explanation.of(flight, pilot)
    ending, values, world = explanation.ending, explanation.values, flight.task.world_label
    fields = {
        "return": flight.score,
        "outcome": flight.outcome.key,
        "cause": ending.sentence,
        "cause_key": ending.cause.key,
        "terms": explanation.terms,
        "seed": seed,
        "steps": flight.steps,
        "world": world or "standard",
        "assumed": pilot.assumed,
        "notes": list(pilot.notes),
        "value": None,
    }
    lines = [
        f"{pilot.label}, seed {seed}{f' ({world})' if world else ''}",
        *pilot.notes,
        str(ending),
        *(f"  {name.replace('_', ' '):<13}{p:z9.1f}" for name, p in explanation.terms.items()),
        f"  {'return':<13}{flight.score:z9.1f}",
    ]
    if values and np.isfinite(predicted := float(values.predicted[0])):
        followed, discount = float(values.followed[0]), values.discount
        fields["value"] = {"predicted": predicted, "followed": followed, "discount": discount}
        lines.append(
            f"At the start it expected {predicted:.1f} points, and {followed:.1f} followed "
            f"(both discounted by {discount:g})."
        )
    if out:
        write_figure(flight_chart(explanation), out, Style(colours=DARK if dark else LIGHT))
        lines.append(f"Wrote {out}")
    report(as_json, fields, "\n".join(lines))
