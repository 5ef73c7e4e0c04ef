"""A run's archive as a mosaic, and its species as a stack."""

from itertools import pairwise

import numpy as np

from studio.gui.figures.record import Record, with_world
from studio.gui.plots.figure import Area, Chart, Spot
from studio.gui.plots.kinds import Mosaic
from studio.pilot import Pilot
from studio.task import Array
from studio.trainers.overviews import Archive, Census

MOST_BANDS = 60  # Beyond so many species, the least numerous share one band.


def archive_mosaic(record: Record, archive: Archive, ringed: Spot | None = None) -> Mosaic:
    """The gentlest touchdowns are at the bottom, near the ground."""
    fitness, places, speeds = archive.fitness, archive.places, archive.speeds
    title = f"Archive, {np.isfinite(fitness).sum():,} of {fitness.size:,} cells"
    table: list[tuple[object, ...]] = [("place (m)", "descent (m/s)", "fitness")]
    rows, columns = np.nonzero(np.isfinite(fitness))
    cells = _middles(places)[columns], _middles(speeds)[rows], fitness[rows, columns]
    table += zip(*(array.tolist() for array in cells), strict=True)
    return Mosaic(
        with_world(title, record.config.task.world_label),
        "Metres right of the pad's centre",
        "Descent, m/s",
        _spans(places, "m"),
        _spans(speeds, "m/s")[::-1],
        fitness[None, ::-1],
        value_label="Fitness",
        limits=(-300, 300) if record.config.objective.is_standard else None,
        ringed=ringed,
        table=table,
        x_range=(places[0], places[-1]),
        y_range=(speeds[-1], speeds[0]),
    )


def pilot_at(record: Record, archive: Archive, spot: Spot) -> Pilot | None:
    """The elite in a cell of `archive_mosaic`, if there is one."""
    row, column = len(archive.fitness) - 1 - spot[1], spot[2]
    if not (policy := archive.policy(row, column)):
        return None
    place, speed = _middles(archive.places)[column], _middles(archive.speeds)[row]
    where = f"{abs(place):.1f} m {'left' if place < 0 else 'right'} at {speed:.1f} m/s"
    config = record.config
    origin: dict[str, str | int] = {"preset": config.preset, "seed": config.run.seed, "cell": where}
    return Pilot(policy, config.task, f"{record.name} · {where}", origin)


def species_chart(census: Census) -> Chart:
    keys, bands = np.unique(census.species, return_inverse=True)
    x = np.arange(1, census.generations.max(initial=0) + 1)
    largest = np.sort(np.argsort(-np.bincount(bands, census.sizes), kind="stable")[:MOST_BANDS])
    band_of = np.full(len(keys), len(largest))
    band_of[largest] = np.arange(len(largest))
    sizes = np.zeros((len(largest) + 1, len(x)))
    np.add.at(sizes, (band_of[bands], census.generations - 1), census.sizes)
    # A legend of dozens of species would crowd out the chart, so they go without labels.
    areas = [Area("", x, sizes[band], key - 1) for band, key in enumerate(keys[largest].tolist())]
    areas += [Area("", x, sizes[-1], "disabled")] * bool(sizes[-1].any())
    entries = np.stack([census.generations, census.species, census.sizes], axis=1).tolist()
    table = [("Generation", "Species", "Genomes"), *entries]
    top = float(sizes.sum(axis=0).max(initial=1))
    return Chart("Species", "Generation", "Genomes", areas, y_range=(0, top), table=table)


def _middles(edges: Array) -> Array:
    return ((edges[:-1] + edges[1:]) / 2).round(6)


def _spans(edges: Array, unit: str) -> list[str]:
    return [f"{low:.1f} to {high:.1f} {unit}" for low, high in pairwise(edges.tolist())]
