import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QWheelEvent
from PySide6.QtWidgets import QApplication

from studio.experiments.curves import trailing_mean
from studio.gui.figures.record import Log
from studio.gui.plots.export import export_figure, svg_bytes
from studio.gui.plots.figure import SOLVED_RULE, Area, Chart, Dots, Heatmap, Line, histogram
from studio.gui.plots.marks import Frame, paint_points
from studio.gui.plots.plot import Plot
from studio.gui.plots.style import Style
from studio.gui.plots.table import csv_bytes
from studio.gui.plots.thinning import Trace, traces, y_extent
from studio.render.colours import LIGHT

X = np.arange(1.0, 201)
WAVE = Line("wave", X, 100 * np.sin(X / 15), 0, spread=np.full(200, 30.0))
FIGURES = {
    "lines": Chart("Lines", "x", "y", [WAVE, Line("rise", X, X, 1)], rules=[SOLVED_RULE]),
    "cropped": Chart("Cropped", "x", "y", [WAVE], x_range=(50, 150), y_range=(-40, 40)),
    "areas": Chart(
        "Areas", "x", "y", [Area("a", X, X, "landed"), Area("b", X, 200 - X, "crashed")]
    ),
    "bars": Chart("Bars", "x", "n", histogram([("a", WAVE.y, 0), ("b", X, 1)])),
    "dots": Chart("Dots", "x", "y", [Dots("a", X[::10], WAVE.y[::10])]),
    "heat": Heatmap("Heat", "x", "y", "abc", "de", np.arange(12.0).reshape(2, 2, 3), panels="pq"),
}
PDF_VIEWER = "pdftoppm", "-png", "-singlefile", "-scale-to", "1440"
VIEWERS = {
    ".svg": lambda file, out: ["rsvg-convert", file, "-o", out],
    ".pdf": lambda file, out: [*PDF_VIEWER, file, out.with_suffix("")],
}


@pytest.fixture
def plot(qtbot):
    qtbot.addWidget(plot := Plot(LIGHT, "Click"))
    plot.resize(720, 405)
    plot.show()
    return plot


def softened(path):
    picture = Image.open(path).convert("RGB").resize((720, 405)).filter(ImageFilter.BoxBlur(2))
    return np.asarray(picture, float)


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
@pytest.mark.parametrize("name", FIGURES)
def test_exports_match_the_screen_in_other_programs(plot, tmp_path, name, suffix):
    plot.show_figure(FIGURES[name])
    plot.viewport().grab().save(str(tmp_path / "screen.png"))
    export_figure(FIGURES[name], seen := tmp_path / f"figure{suffix}", Style(1440, 810))
    if suffix in VIEWERS:
        command = VIEWERS[suffix](seen, seen := tmp_path / "seen.png")
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        subprocess.run(command, check=True)
    screen = softened(tmp_path / "screen.png")
    assert screen.std() > 5
    unlike = np.abs(softened(seen) - screen).max(axis=2) > 30
    assert unlike[30:].mean() < 0.002  # The title's typeface is up to an SVG viewer.


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8))
def test_any_label_stays_text(qapp, label):
    chart = Chart("", "x", "", [Line(label, X, X)])
    texts = ElementTree.fromstring(svg_bytes(chart)).iter("{http://www.w3.org/2000/svg}text")
    assert label in "".join(text.text or "" for text in texts) or not label.isascii()
    header = next(csv.reader(io.StringIO(csv_bytes(chart).decode("utf-8-sig"))))
    assert header[1] in (label, f"'{label}") and not header[1].startswith(("=", "+", "@"))


@pytest.mark.parametrize("columns", [60, 600, 6000])
def test_every_point_and_band_is_in_range_at_any_size(columns):
    x, y = np.arange(5000.0), np.random.default_rng(0).normal(size=5000)
    y[77] = -500
    faint, banded = Line("", x, y, faint=True), Line("", x, np.zeros(5000), spread=abs(y))
    for line in faint, banded:
        chart = Chart("", series=[line])
        assert y_extent(chart, traces(chart, (0, 4999), columns), (0, 4999))[0] < -500


def test_csv_has_every_point_and_no_nan():
    gappy = Line("gappy", X[:2], np.array([np.nan, -1.5]), spread=np.array([0.0, 2]))
    wide = csv_bytes(Chart("", "x", "y", [gappy]))
    assert wide.split() == [b"x,gappy,gappy", b"sd", b"1,,0", b"2,-1.5,2"]
    long = csv_bytes(Chart("", "x", "y", [Line("a", X[:1], X[:1]), Dots("b", X[1:2], X[2:3])]))
    assert long.split() == [b"series,x,y", b"a,1,1", b"b,2,3"]
    assert csv_bytes(FIGURES["heat"]).split()[-1] == b"q,e,c,11"


@given(st.integers(1, 20_000), st.integers(0, 99))
def test_thinning_keeps_the_extremes_in_order(count, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.exponential(size=count).cumsum(), rng.normal(size=count)
    (trace,) = traces(Chart("", series=[Line("", x, y)]), (x[0], x[-1]), 100)
    assert len(trace.x) <= 200 and (np.diff(trace.x) >= 0).all()
    assert (trace.y.min(), trace.y.max()) == (y.min(), y.max())


@given(st.lists(st.integers(0, 900), max_size=8), st.integers(1, 50))
def test_a_log_grows_without_changing_earlier_views(sizes, window):
    log, views, values = Log({}), [], np.arange(sum(sizes), dtype=float)
    for start, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
        views.append(log.extend({"a": values[start : start + size]})["a"])
    assert [view.tolist() for view in views] == [values[:end].tolist() for end in np.cumsum(sizes)]
    expected = [values[max(0, i + 1 - window) : i + 1].mean() for i in range(len(values))]
    np.testing.assert_allclose(trailing_mean(values, window), expected)


@pytest.mark.parametrize(
    "y", [[0.0], [5.0, 5.0], [np.nan, np.nan], [1e-30, 2e-30], [-1e300, np.inf]]
)
def test_degenerate_data_still_draws(plot, y):
    plot.show_figure(Chart("Odd", "x", "y", [Line("a", X[: len(y)], np.array(y))]))
    assert plot.grab().toImage().pixelColor(1, 1).name() == LIGHT.panel
    assert plot.item.read(QPointF(5, 5)) is None


def test_the_keyboard_picks_a_cell(plot, qtbot):
    plot.show_figure(FIGURES["heat"])
    for _ in range(5):
        qtbot.keyClick(plot, Qt.Key.Key_Right)
    assert plot.readout().heading == "x b, y e, p"
    with qtbot.waitSignal(plot.picked) as picked:
        qtbot.keyClick(plot, Qt.Key.Key_Return)
    assert picked.args == [(0, 1, 1)]


def test_the_wheel_zooms_and_the_export_follows(plot):
    plot.show_figure(FIGURES["lines"])

    def turn(notches):
        plot.grab()
        at, none = QPointF(400, 200), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
        rest = QPoint(0, 120 * notches), *none, Qt.ScrollPhase.NoScrollPhase, False
        QApplication.sendEvent(
            plot.viewport(), QWheelEvent(at, plot.mapToGlobal(at), QPoint(), *rest)
        )

    turn(4)
    plot.show_figure(FIGURES["lines"])
    low, high = plot.as_seen().x_range
    assert 1 < low < 100 < high < 200
    turn(-10)
    assert plot.as_seen().x_range is None


@pytest.mark.parametrize("points", [61, 100, 5000])
@pytest.mark.parametrize("width", [720, 1200])
def test_dashes_are_even_however_far_apart_the_points_lie(qapp, points, width):
    x = np.linspace(0, 1, points)
    trace = Trace(Line("", x, x * 0, dashed=True), x, x * 0)
    image = QImage(width, 9, QImage.Format.Format_Grayscale8)
    image.fill(255)
    with QPainter(image) as painter:
        paint_points(painter, Frame(QRectF(image.rect()), (0, 1), (-1, 1)), trace, LIGHT, True)
    inked = np.asarray(image.constBits()).reshape(9, width)[4] < 255
    stretches = np.diff(np.flatnonzero(np.diff(inked)), prepend=0, append=width)
    assert stretches.max() <= 9


@pytest.mark.parametrize(("heights", "side"), [(X * 1.1, "left"), (220 - X * 1.1, "right")])
def test_a_rules_label_keeps_clear_of_the_curves(qapp, heights, side):
    lines = [Line("a", X, heights, 0), Line("b", X, heights - 10, 1)]
    chart = Chart("Lines", "x", "y", lines, rules=[SOLVED_RULE], y_range=(0, 300))
    page = ElementTree.fromstring(svg_bytes(chart, Style()))
    (label,) = (node for node in page.iter() if node.text == SOLVED_RULE.label)
    assert (float(label.get("x")) < float(page.get("viewBox").split()[2]) / 2) == (side == "left")
