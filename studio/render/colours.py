"""The colour tokens behind the palette, style sheet, plots and viewport, as "#rrggbb" text."""

from dataclasses import dataclass
from functools import lru_cache

from studio.task import Outcome


@dataclass(frozen=True)
class Colours:
    name: str
    dark: bool

    window: str
    """Behind everything."""
    panel: str
    """Docks, cards and plots."""
    field: str
    """Inputs and buttons."""
    hover: str
    border: str
    grid: str
    text: str
    muted: str
    """Captions and axes."""
    disabled: str
    accent: str
    on_accent: str
    """Text on the accent."""

    landed: str
    crashed: str
    out_of_bounds: str
    timed_out: str
    series: tuple[str, ...]
    """One for each run: Okabe and Ito's colour-blind-safe hues, toned for the background."""
    ramp: tuple[str, ...]
    """From a poor score to a good one, steadily brighter: stops of the viridis scale."""

    sky_top: str
    sky_horizon: str
    star: str
    far_ridge: str
    ground: str
    ground_deep: str
    ground_rim: str

    def outcome(self, outcome: Outcome) -> str:
        return self.muted if outcome == Outcome.FLYING else getattr(self, outcome.key)

    def run(self, index: int) -> str:
        return self.series[index % len(self.series)]

    def graded(self, fraction: float) -> str:
        """The colour of `ramp` from 0 (poor) to 1 (good)."""
        position = min(max(fraction, 0.0), 1.0) * (len(self.ramp) - 1)
        low = min(int(position), len(self.ramp) - 2)
        return mixed(self.ramp[low], self.ramp[low + 1], position - low)


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


@lru_cache(maxsize=1024)
def mixed(first: str, second: str, share: float) -> str:
    """`first`, moved a share of the way to `second`."""
    channels = zip(rgb(first), rgb(second), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


_VIRIDIS = ("#482878", "#3e4a89", "#31688e", "#26828e", "#1f9e89", "#35b779", "#6ece58", "#fde725")

DARK = Colours(
    name="dark",
    dark=True,
    window="#0f131c",
    panel="#161b27",
    field="#202737",
    hover="#2a3347",
    border="#303a50",
    grid="#252d3f",
    text="#e7ebf4",
    muted="#98a3ba",
    disabled="#5d6880",
    accent="#5aa9ff",
    on_accent="#06121f",
    landed="#3ccf9e",
    crashed="#ff7059",
    out_of_bounds="#c792ea",
    timed_out="#f2c94c",
    series=("#56b4e9", "#f0a81c", "#1fbf8f", "#e08fbd", "#f0e442", "#f0742a", "#7f8cff", "#b8c0cf"),
    ramp=_VIRIDIS,
    sky_top="#04060f",
    sky_horizon="#22305c",
    star="#e4ecff",
    far_ridge="#161e3b",
    ground="#66729a",
    ground_deep="#151a2e",
    ground_rim="#b4c0e0",
)

LIGHT = Colours(
    name="light",
    dark=False,
    window="#eef1f6",
    panel="#ffffff",
    field="#f6f8fb",
    hover="#e3e9f3",
    border="#cdd4e1",
    grid="#e5e9f0",
    text="#182033",
    muted="#566179",
    disabled="#9aa3b5",
    accent="#1668d4",
    on_accent="#ffffff",
    landed="#00845f",
    crashed="#cf3f22",
    out_of_bounds="#8b4bbd",
    timed_out="#a87800",
    series=("#0072b2", "#d98e00", "#009e73", "#c2629a", "#8f8600", "#d55e00", "#4f55c9", "#5c6677"),
    ramp=_VIRIDIS,
    sky_top="#a3c4f0",
    sky_horizon="#fdf0e2",
    star="#ffffff",
    far_ridge="#c3c6dc",
    ground="#d0cbd6",
    ground_deep="#7f82a3",
    ground_rim="#fffaf0",
)

THEMES = {colours.name: colours for colours in (DARK, LIGHT)}
