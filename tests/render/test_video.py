import re
import shutil
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from studio.errors import Halted, InputError, StudioError
from studio.halt import Halt
from studio.render import video
from studio.render.colours import DARK, LIGHT
from studio.render.panel import Panel, duration
from studio.render.scene import Scene
from studio.render.video import check_video, landing_gif, write_video
from studio.task import STEPS_PER_SECOND

SIZE = (320, 180)


def error_from_scene(image, panels, time):
    scene = Scene(panels, SIZE, DARK)
    scene.draw(time)
    expected = Image.frombytes("RGB", SIZE, scene.pixels, "raw", "BGRX")
    return abs(np.asarray(image.convert("RGB"), int) - np.asarray(expected))


def test_a_gif_shows_the_flight_at_the_speed_of_life(crash, tmp_path):
    panels, path = [Panel(crash, "novice")], tmp_path / "é flight.GIF"
    progress = list(write_video(panels, path, DARK, Halt(), SIZE))
    assert progress == sorted(progress)
    with Image.open(path) as gif:
        milliseconds = 0
        for index in range(gif.n_frames):
            gif.seek(index)
            error = error_from_scene(gif, panels, milliseconds * STEPS_PER_SECOND / 1000)
            assert error.mean() < 4
            assert (error > 80).sum() < 10
            milliseconds += gif.info["duration"]
    assert milliseconds == pytest.approx(1000 * duration(panels) / STEPS_PER_SECOND, abs=40)


def test_an_mp4_has_every_step(crash, tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    panels, path = [Panel(crash)], tmp_path / "-flight.mp4"
    list(write_video(panels, path, DARK, Halt(), SIZE))
    meta, *frames = ffmpeg.read_frames(str(path))
    assert (meta["size"], meta["fps"], len(frames)) == (SIZE, STEPS_PER_SECOND, duration(panels))
    assert error_from_scene(Image.frombytes("RGB", SIZE, frames[40]), panels, 40).mean() < 4


@pytest.mark.parametrize("name", ["flight.gif", "flight.mp4"])
def test_a_halted_export_leaves_the_earlier_file(crash, tmp_path, name):
    if name.endswith("mp4"):
        pytest.importorskip("imageio_ffmpeg")
    path, halt = tmp_path / name, Halt()
    path.write_text("earlier")
    with pytest.raises(Halted):
        for done in write_video([Panel(crash)], path, DARK, halt, SIZE):
            if done > 0.5:
                halt.set()
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]


def test_a_failed_encoder_leaves_the_earlier_file(crash, tmp_path, monkeypatch):
    pytest.importorskip("imageio_ffmpeg")
    monkeypatch.setattr(video, "check_video", lambda *_: (161, 91))  # H.264 refuses odd sizes.
    path = tmp_path / "flight.mp4"
    path.write_text("earlier")
    with pytest.raises(StudioError, match="MP4 encoder failed"):
        list(write_video([Panel(crash)], path, DARK, Halt()))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("fault", ["missing", "unstartable", "silent"])
def test_an_encoder_that_cannot_work_is_explained(crash, tmp_path, monkeypatch, fault):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")

    def find():
        if fault == "missing":
            raise RuntimeError("No ffmpeg exe could be found.")
        return str(tmp_path / "ffmpeg") if fault == "unstartable" else shutil.which("true")

    if fault == "silent" and not find():
        pytest.skip("no program here that does nothing")
    monkeypatch.setattr(ffmpeg, "get_ffmpeg_exe", find)
    with pytest.raises(StudioError, match=r"MP4 encoder.*FFmpeg"):
        list(write_video([Panel(crash)], tmp_path / "flight.mp4", DARK, Halt(), SIZE))
    assert not list(tmp_path.iterdir())


def test_a_gif_that_is_cut_off_at_any_moment_leaves_nothing(crash, tmp_path):
    for _ in write_video([Panel(crash)], tmp_path / "flight.gif", DARK, Halt(), SIZE):
        assert not list(tmp_path.iterdir())
    assert [path.name for path in tmp_path.iterdir()] == ["flight.gif"]


def test_mp4_without_the_extra_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "can_write_mp4", lambda: False)
    with pytest.raises(InputError, match=re.escape(".[video]")):
        check_video(tmp_path / "flight.mp4")


def test_a_landing_for_a_report(crash):
    assert Image.open(BytesIO(landing_gif(crash, LIGHT))).n_frames > 30
