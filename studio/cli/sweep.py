"""`sweep`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from studio.cli import flags
from studio.cli.terminal import compile_first, halt_on_interrupt, progress_bar, report, say
from studio.cli.train import paused
from studio.errors import Halted, StudioError
from studio.lab.budget import Settings, overlay
from studio.lab.sweep import METRICS, Cell, Grid, Sweep, read_grid
from studio.lab.sweeping import train_sweep, with_stop
from studio.sim.engine import Halt
from studio.task import Task
from studio.typed import split_axis


def sweep(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Argument(help="A TOML file of settings and axes, or q-study.")
    ] = None,
    axes: Annotated[
        list[str] | None,
        typer.Option("--axis", metavar="KEY=V1,V2,...", help="Values to try. A list is 32x16."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Runs of each combination.")] = None,
    preset: flags.Preset = None,
    actions: flags.Actions = None,
    engine: flags.Engine = None,
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    assignments: flags.Assignments = None,
    seed: flags.Seed = None,
    out: Annotated[Path | None, typer.Option(help="The new sweep's folder.")] = None,
    iterations: flags.Iterations = None,
    episodes: flags.Episodes = None,
    steps: flags.Steps = None,
    max_seconds: flags.MaxSeconds = None,
    until: flags.Until = None,
    patience: flags.Patience = None,
    threads: flags.Threads = None,
    as_json: flags.Json = False,
) -> None:
    """Train every combination of some options, on all cores."""
    saved = read_grid(config) if config else Grid({}, {})
    changes = flags.assigned("--set", assignments) | flags.given(context.params, flags.TRAINING)
    typed = {key: split_axis(text) for key, text in flags.assigned("--axis", axes).items()}
    kept = {key: values for key, values in saved.axes.items() if key not in changes}
    base = overlay(saved.base, changes, Task.implied_by([*changes, *typed]))
    grid = Grid(base, kept | typed, saved.seeds if seeds is None else seeds)
    with halt_on_interrupt() as halt:
        _train(Sweep.create(grid, out), threads, as_json, halt)


def resume_sweep(
    folder: Path, stop: Settings, threads: int | None, as_json: bool, halt: Halt
) -> None:
    opened = Sweep.open(folder)
    _train(with_stop(opened, stop) if stop else opened, threads, as_json, halt)


def _train(sweep: Sweep, threads: int | None, as_json: bool, halt: Halt) -> None:
    total = len(sweep.cells)
    done = sum(bool((result := cell.result()) and result.metrics) for cell in sweep.cells)
    with suppress(Halted), progress_bar() as show:
        compile_first("training", halt)
        for event in train_sweep(sweep, threads, halt):
            done += event.result is not None
            if event.result and event.result.error:
                say(f"{sweep.cells[event.index].run.name} failed: {event.result.error}")
            show(done / total, f"{done} of {total} cells")
    if halt.is_set():
        paused(sweep.folder)
    if not (winner := sweep.winner()):
        raise StudioError(f"Every cell of {sweep.folder} failed.")
    cells = [_fields(cell) for cell in sweep.cells]
    best = str(winner.run.folder.resolve())
    fields = {"sweep": str(sweep.folder.resolve()), "winner": best, "cells": cells}
    report(as_json, fields, f"{_table(cells)}\nBest by validation: {winner.run.folder}")


def _fields(cell: Cell) -> dict[str, Any]:
    result = cell.result()
    return {
        "settings": dict(cell.point),
        "seed": cell.config.run.seed,
        "run": str(cell.run.folder.resolve()),
        "world": cell.config.task.world_label or "standard",
        "metrics": dict(result.metrics) if result else {},
        "error": result.error if result else None,
    }


def _table(cells: list[dict[str, Any]]) -> str:
    worlds = any(cell["world"] != "standard" for cell in cells)
    rows = [["run", *cells[0]["settings"], "seed", *METRICS, *["world"] * worlds]]
    for cell in cells:
        figures = [f"{cell['metrics'][m]:.1f}" if cell["metrics"] else "failed" for m in METRICS]
        values = [Path(cell["run"]).name, *cell["settings"].values(), cell["seed"], *figures]
        rows.append([*map(str, values), *[cell["world"]] * worlds])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths, strict=True)) for row in rows)
