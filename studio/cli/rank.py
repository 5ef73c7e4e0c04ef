"""`rank`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from studio.cli import flags
from studio.cli.terminal import report, say
from studio.errors import StudioError
from studio.experiments import ranking
from studio.experiments.pages import leaderboard_bytes
from studio.experiments.tables import as_text, check_format
from studio.files import write_file
from studio.lab.exports import check_export
from studio.progress_bar import progress_bar
from studio.seeds import TEST_EPISODES
from studio.task import Task


def rank(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH|FOLDER...", help="Pilots, or folders of them.")
    ],
    episodes: Annotated[int, typer.Option(help="How many each flies.")] = TEST_EPISODES,
    secret: Annotated[
        str | None,
        typer.Option(metavar="PHRASE", help="Picks seeds that nobody can have tuned to."),
    ] = None,
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    sensor_noise: flags.SensorNoise = None,
    engine_failure: flags.EngineFailure = None,
    out: Annotated[Path | None, typer.Option(help="A .csv, .html, .md or .tex file.")] = None,
    threads: flags.Threads = None,
    run_code: flags.RunCode = False,
    as_json: flags.Json = False,
) -> None:
    """Fly pilots on the same episodes of one world, the standard one unless told otherwise."""
    world = Task().changed(**flags.given(context.params, flags.WORLD))
    entrants = ranking.entrants_at(paths)
    if out:
        check_format(out)
        check_export(out, [e.source for e in entrants if isinstance(e.source, Path)])
    boards = ranking.rank(entrants, world, episodes, secret, threads)
    with progress_bar() as show, closing(boards):
        for board in boards:
            ended = sum(entry.ended for entry in board.entries)
            show(board.done, f"{ended:,} of {len(entrants):,} pilots")
    report(as_json, board.fields(), as_text(board.table()))
    if out:
        write_file(out, leaderboard_bytes(board, check_format(out)))
        say(f"Saved {out}")
    if not any(entry.estimate for entry in board.entries):
        raise StudioError("No pilot could fly.")
