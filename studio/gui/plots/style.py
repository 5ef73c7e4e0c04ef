"""The formats, sizes and colours that a figure can be exported in."""

from dataclasses import dataclass
from pathlib import Path

from studio.errors import InputError
from studio.render.colours import LIGHT, Colours

FORMATS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF page", ".csv": "CSV table"}
MIN_PIXELS, MAX_PIXELS = 200, 8000
_PAGE_AREA = 720 * 405  # Larger pictures are this layout magnified, so that text stays legible.


@dataclass(frozen=True)
class Style:
    width: int = 1600
    height: int = 900
    """A PNG's pixels. For SVG and PDF, only the proportions count."""
    colours: Colours = LIGHT

    def __post_init__(self) -> None:
        for name, pixels in ("width", self.width), ("height", self.height):
            if not MIN_PIXELS <= pixels <= MAX_PIXELS:
                allowed = f"{MIN_PIXELS} to {MAX_PIXELS:,}"
                raise InputError(f"Option {name} cannot be {pixels} (allowed: {allowed}).")

    @property
    def page(self) -> tuple[int, int]:
        """The size that the figure is laid out at."""
        scale = min(
            (self.width * self.height / _PAGE_AREA) ** 0.5,
            min(self.width, self.height) / MIN_PIXELS,
        )
        return round(self.width / max(scale, 1)), round(self.height / max(scale, 1))


PRINT = Style()


def check_format(path: Path) -> str:
    """The suffix that chooses the format."""
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise InputError(f"Cannot write {path}: its name should end in {', '.join(FORMATS)}.")
    return suffix
