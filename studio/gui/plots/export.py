"""A figure as a PNG, SVG, PDF or CSV file. Drawing needs a QApplication, and its thread."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from studio.files import write_file
from studio.gui.fonts import family
from studio.gui.plots.canvas import Canvas
from studio.gui.plots.figure import Figure
from studio.gui.plots.style import PRINT, Style, check_format
from studio.gui.plots.table import csv_bytes


def export_figure(figure: Figure, path: Path, style: Style = PRINT) -> None:
    """The suffix chooses the format. If this fails, an earlier file stays as it was."""
    suffix = check_format(path)
    drawers = {".png": png_bytes, ".svg": svg_bytes, ".pdf": pdf_bytes}
    write_file(path, drawers[suffix](figure, style) if suffix in drawers else csv_bytes(figure))


def image(figure: Figure, style: Style = PRINT) -> QImage:
    picture = QImage(style.width, style.height, QImage.Format.Format_RGB32)
    _paint(figure, style, picture, QRectF(picture.rect()))
    return picture


def png_bytes(figure: Figure, style: Style = PRINT) -> bytes:
    file = QBuffer()
    image(figure, style).save(file, "PNG")  # type: ignore[call-overload]
    return bytes(file.data().data())


def svg_bytes(figure: Figure, style: Style = PRINT) -> bytes:
    file, drawing = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(file)
    drawing.setSize(QSize(*style.page))
    drawing.setViewBox(QRect(0, 0, *style.page))
    drawing.setResolution(_dpi())
    drawing.setTitle(figure.title)
    drawing.setDescription("Made with Lander Studio")
    _paint(figure, style, drawing, drawing.viewBoxF())
    # Few readers have our typeface, and their default is one with serifs.
    named = f'font-family="{family()}'.encode()
    return bytes(file.data().data()).replace(named, named + b", Helvetica, Arial, sans-serif")


def pdf_bytes(figure: Figure, style: Style = PRINT) -> bytes:
    file = QBuffer()
    file.open(QBuffer.OpenModeFlag.WriteOnly)
    document = QPdfWriter(file)
    document.setResolution(_dpi())
    inches, exact = QSizeF(*style.page) / _dpi(), QPageSize.SizeMatchPolicy.ExactMatch
    document.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exact))
    document.setPageMargins(QMarginsF())
    document.setTitle(figure.title)
    document.setCreator("Lander Studio")
    _paint(figure, style, document, QRectF(0, 0, *style.page))
    return bytes(file.data().data())


def _dpi() -> int:
    """pyqtgraph records its axes at the screen's resolution, and they replay true only at that."""
    return round(QApplication.primaryScreen().logicalDotsPerInch())


def _paint(figure: Figure, style: Style, device: QPaintDevice, target: QRectF) -> None:
    canvas = Canvas(style.colours, quick=False)
    canvas.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    canvas.resize(*style.page)
    canvas.show()
    canvas.draw(figure)
    with QPainter(device) as painter:
        painter.fillRect(target, QColor(style.colours.panel))
        source = QRectF(0, 0, *style.page)
        canvas.scene().render(painter, target, source, Qt.AspectRatioMode.IgnoreAspectRatio)
    canvas.close()
    canvas.deleteLater()
