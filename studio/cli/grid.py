"""`evaluate --grid`: the Robustness page's table."""

from collections.abc import Callable
from typing import Any

from studio.lab.robustness import Cell, Survey


def grid_fields(result: Survey) -> dict[str, Any]:
    grid = result.grid
    return {
        "mean": result.score.mean,
        "ci95": result.score.ci95,
        "world": _worlds(result),
        "axes": [grid.rows.key, grid.columns.key],
        "cells": [
            _conditions(result, cell) | record
            for cell, record in zip(sorted(result.cells), result.records(), strict=True)
        ],
    }


def grid_text(result: Survey, title: str) -> list[str]:
    scores, landed = result.scores, result.landed
    worst = result.world(result.worst).world_label or "standard world"
    return [
        result.pilots[0].marked(
            f"{title} ({_worlds(result)}): {result.score} over {result.score.count:,} episodes in "
            f"each of {len(scores)} worlds"
        ),
        f"Worst world ({worst}): {scores[result.worst]}",
        *_table(result, "Mean score", lambda cell: f"{scores[cell].mean:.1f}"),
        *_table(result, "Landed", lambda cell: f"{landed[cell]:.0%}"),
    ]


def _worlds(result: Survey) -> str:
    return ", ".join(filter(None, (f"grid of {result.grid.name}", result.grid.base.world_label)))


def _conditions(result: Survey, cell: Cell) -> dict[str, Any]:
    """Every number of a cell's world, with 0 for no wind."""
    world = result.world(cell)
    calm = {} if world.wind else {"wind_power": 0.0, "turbulence": 0.0}
    return world.model_dump(mode="json", exclude={"actions", "wind"}) | calm


def _table(result: Survey, title: str, text: Callable[[Cell], str]) -> list[str]:
    rows, columns = result.grid.rows, result.grid.columns
    lines = [
        (rows.title, columns.labels),
        *(
            (label, [text((row, column)) for column in range(len(columns.values))])
            for row, label in enumerate(rows.labels)
        ),
    ]
    body = (f"{name:<15}" + "".join(f"{cell:>8}" for cell in cells) for name, cells in lines)
    return ["", f"{title:<19}{columns.title}", *body]
