"""`replay`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from studio.cli import flags
from studio.cli.reading import open_as_told, with_reading_flags
from studio.cli.terminal import compile_first
from studio.ending import ending_of
from studio.errors import InputError
from studio.halt import NEVER
from studio.lab.evaluation import MAX_SEED
from studio.lab.exports import check_export
from studio.lab.pilots import locate
from studio.progress_bar import progress_bar
from studio.render.colours import THEMES
from studio.render.panel import Panel
from studio.render.video import check_video, write_video
from studio.sim.gym_engine import GymEngine
from studio.sim.recording import record


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,6})[xX×](\d{1,6})", text)):
        raise InputError(f"Option size must look like 1280x720, but got {text!r}.")
    return int(match[1]), int(match[2])


@with_reading_flags
def replay(
    context: typer.Context,
    path: flags.PilotPath,
    out: Annotated[Path, typer.Option(metavar="FILE.gif|mp4", help="MP4 needs the video extra.")],
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Which episode to fly.")] = 0,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="768x432 for a GIF, 1280x720 for an MP4.")
    ] = None,
    theme: Annotated[Literal["dark", "light"], typer.Option(help="Night or day.")] = "dark",
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    sensor_noise: flags.SensorNoise = None,
    engine_failure: flags.EngineFailure = None,
) -> None:
    """Film one of a pilot's Gymnasium flights. It needs no display."""
    pixels = check_video(out, _size(size))
    check_export(out, [locate(path)[0]])
    with GymEngine(threads=1) as engine:
        pilot = open_as_told(path, context)
        task = pilot.task.changed(**flags.given(context.params, flags.WORLD))
        compile_first("flying", NEVER)
        [flight] = record(engine, task, pilot.policy, np.array([seed]))
    with progress_bar() as show:
        for done in write_video([Panel(flight, pilot.label)], out, THEMES[theme], NEVER, pixels):
            show(done, f"writing {out.name}")
    world = f" ({task.world_label})" if task.world_label else ""
    verdict = ending_of(flight).cause.title
    result = pilot.marked(f"{verdict}: {flight.score:.1f} points on seed {seed}{world}")
    print(*pilot.notes, f"{result}.", sep="\n")
    print(f"Wrote {out}")
