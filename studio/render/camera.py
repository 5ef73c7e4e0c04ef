"""Where panels sit in the picture, and where the world sits in a panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from studio.render.panel import Panel
from studio.task import HEIGHT, WIDTH

type Size = tuple[int, int]
type Box = tuple[int, int, int, int]

TOP = HEIGHT + 1.0  # metres: room for the lander where it starts
BOTTOM = 0.9  # The ground is seldom lower.
MARGIN = 0.8  # metres beside the outermost lander
CLOSEST = 5.0  # the least that shows on each side of the pad's middle, in metres


@dataclass(frozen=True)
class Camera:
    size: Size
    scale: float
    """Pixels to the metre."""
    floor: float
    """The row of the world's y = 0."""

    def column(self, x: Any) -> Any:
        return self.size[0] / 2 + (x - WIDTH / 2) * self.scale

    def row(self, y: Any) -> Any:
        return self.floor - y * self.scale

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.column(x), self.row(y)


def _camera(size: Size, reach: float, bottom: float) -> Camera:
    width, height = size
    scale = min(width / (2 * reach), height / (TOP - bottom))
    spare = height - (TOP - bottom) * scale
    return Camera(size, scale, height - 0.3 * spare + bottom * scale)


def _grid(size: Size, count: int, columns: int, gap: int) -> list[Box]:
    rows = count // columns
    gap = gap if min(size) > count * gap + count else 0
    width = max((size[0] - gap * (columns - 1)) // columns, 1)
    height = max((size[1] - gap * (rows - 1)) // rows, 1)
    cells = (divmod(index, columns) for index in range(count))
    return [(x * (width + gap), y * (height + gap), width, height) for y, x in cells]


def frame(panels: Sequence[Panel], size: Size, gap: int) -> tuple[list[Box], Camera]:
    """The grid that shows the panels largest, and the camera that they share.

    One panel shows the whole world. Several show only as much of it as their flights use.
    """
    reach = WIDTH / 2
    if len(panels) > 1:
        strays = (abs(panel.flight.poses[:, 0, 0] - WIDTH / 2).max() for panel in panels)
        reach = max(CLOSEST, *strays)
    reach = min(reach, WIDTH / 2) + MARGIN
    bottom = min([BOTTOM, *(panel.flight.terrain.min() - 0.3 for panel in panels)])
    count = max(len(panels), 1)
    grids = [_grid(size, count, n, gap) for n in range(count, 0, -1) if count % n == 0]
    choices = [(boxes, _camera(boxes[0][2:], float(reach), float(bottom))) for boxes in grids]
    return max(choices, key=lambda choice: choice[1].scale)
