"""Flights as GIF or MP4."""

import subprocess
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from PIL import Image, ImageChops

from studio.errors import InputError, StudioError
from studio.files import replacing, write_file
from studio.halt import Halt
from studio.render.camera import Size
from studio.render.colours import Colours
from studio.render.panel import Panel, duration
from studio.render.scene import Scene
from studio.task import STEPS_PER_SECOND, Flight

SIZES = {".gif": (768, 432), ".mp4": (1280, 720)}
LARGEST = {".gif": (1920, 1080), ".mp4": (3840, 2160)}
SMALLEST = (160, 90)
GIF_STRIDE = 2  # steps to a frame: 25 frames a second, as GIF delays come in hundredths
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.uint8)


def can_write_mp4() -> bool:
    return find_spec("imageio_ffmpeg") is not None


def check_video(path: Path, size: Size | None = None) -> Size:
    """Refuse what cannot be written, and return the size that will be."""
    kind = path.suffix.lower()
    if kind not in SIZES:
        raise InputError(f"Cannot write {path}: a flight's file name must end in .gif or .mp4.")
    if kind == ".mp4" and not can_write_mp4():
        raise InputError(
            f"Cannot write {path}: MP4 needs the video extra. Write a .gif instead, "
            'or in the project folder run: pip install ".[video]"'
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no such folder.")
    size = size or SIZES[kind]
    if not all(a <= b <= c for a, b, c in zip(SMALLEST, size, LARGEST[kind], strict=True)):
        wanted, least, most = (f"{w}x{h}" for w, h in (size, SMALLEST, LARGEST[kind]))
        raise InputError(f"Option size cannot be {wanted} (allowed for {kind}: {least} to {most}).")
    if kind == ".mp4" and (size[0] % 2 or size[1] % 2):
        raise InputError("Option size must be even in width and height for .mp4.")
    return size


def write_video(
    panels: Sequence[Panel], path: Path, colours: Colours, halt: Halt, size: Size | None = None
) -> Generator[float]:
    """Write at the speed of life, in the format of the suffix. Yields the fraction done."""
    scene = Scene(panels, check_video(path, size), colours)
    if path.suffix.lower() == ".gif":
        # In memory, so that however the long drawing ends, there is no half of a file to tidy.
        yield from _gif(scene, content := BytesIO(), halt)
        write_file(path, content.getvalue())
    else:
        with replacing(path) as scratch:
            yield from _mp4(scene, scratch, halt)


def landing_gif(flight: Flight, colours: Colours, caption: str = "") -> bytes:
    content = BytesIO()
    deque(_gif(Scene([Panel(flight, caption)], SIZES[".gif"], colours), content, Halt()), 0)
    return content.getvalue()


def _picture(scene: Scene, time: float) -> Image.Image:
    scene.draw(time)
    return Image.frombytes("RGB", scene.size, scene.pixels, "raw", "BGRX")


def _palette(scene: Scene) -> Image.Image:
    """One for every frame: half for the scenery, and half for the little that moves over it."""
    times = np.linspace(0, duration(scene.panels), 24)
    first = _picture(scene, 0)
    pictures = (np.asarray(_picture(scene, time)) for time in times)
    moving = np.concatenate([p[(p != np.asarray(first)).any(axis=2)] for p in pictures])
    scenery = first.quantize(128, Image.Quantize.MEDIANCUT)
    details = Image.fromarray(moving[None]).quantize(127, Image.Quantize.FASTOCTREE)
    shades = [np.reshape(part.getpalette() or [], (-1, 3)) for part in (scenery, details)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.unique(np.concatenate(shades), axis=0).astype(np.uint8).tobytes())
    return palette


def _gif(scene: Scene, file: BytesIO, halt: Halt) -> Iterator[float]:
    palette, (width, height) = _palette(scene), scene.size
    # A fixed grain hides the bands in the sky, and unlike error diffusion it does not crawl.
    grain = np.tile(_BAYER // 3, (height // 4 + 1, width // 4 + 1))[:height, :width]
    noise = Image.fromarray(grain).convert("RGB")
    frames: deque[Image.Image] = deque()
    length = duration(scene.panels)
    for time in range(0, length, GIF_STRIDE):
        halt.check()
        picture = ImageChops.add(_picture(scene, time), noise, offset=-2)
        frames.append(picture.quantize(palette=palette, dither=Image.Dither.NONE))
        yield time / length

    def rest() -> Iterator[Image.Image]:
        while frames:
            halt.check()
            yield frames.popleft()

    delay = 1000 * GIF_STRIDE // STEPS_PER_SECOND
    frames.popleft().save(
        file,
        "GIF",
        save_all=True,
        append_images=rest(),
        duration=delay,
        loop=0,
        optimize=True,
        palette=palette.getpalette(),
    )


def _mp4(scene: Scene, file: Path, halt: Halt) -> Iterator[float]:
    # imageio-ffmpeg's own writer ignores the encoder's exit status, and would pass half a file.
    from imageio_ffmpeg import get_ffmpeg_exe

    width, height = scene.size
    options = (
        f"-y -loglevel error -f rawvideo -pix_fmt bgra -s {width}x{height} -r {STEPS_PER_SECOND} "
        "-i - -c:v libx264 -preset veryfast -crf 17 -pix_fmt yuv420p -movflags +faststart "
        "-vf scale=out_color_matrix=bt709 -colorspace bt709"
    )
    with TemporaryFile() as log:
        try:
            command = [get_ffmpeg_exe(), *options.split(), str(file.absolute())]
            no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
            encoder = subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=log, creationflags=no_console
            )
        except (OSError, RuntimeError) as error:
            raise StudioError(
                f"The MP4 encoder, FFmpeg, cannot start ({error}). Write a .gif instead."
            ) from error
        assert encoder.stdin
        length = duration(scene.panels)
        try:
            with suppress(OSError), encoder.stdin:  # If it stops listening, its status says why.
                for time in range(length):
                    halt.check()
                    scene.draw(time)
                    encoder.stdin.write(scene.pixels)
                    yield time / length
            halt.check()  # Ctrl-C reaches the encoder too.
            encoder.wait()
        finally:
            encoder.kill()
            encoder.wait()
        if encoder.returncode or not file.stat().st_size:
            log.seek(0)
            said = log.read(2000).decode(errors="replace").strip().splitlines()
            cause = said[0] if said else f"FFmpeg ended with status {encoder.returncode}."
            raise StudioError(f"The MP4 encoder failed: {cause}")
