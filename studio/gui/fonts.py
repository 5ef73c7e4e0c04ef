"""The bundled typeface, so that the window and its exports look the same on every machine."""

from functools import cache

from PySide6.QtGui import QFont, QFontDatabase

from studio.files import resource


@cache
def family() -> str:
    ids = [
        QFontDatabase.addApplicationFont(str(p)) for p in sorted(resource("fonts").glob("*.otf"))
    ]
    return QFontDatabase.applicationFontFamilies(ids[0])[0]


def font(pixels: int, bold: bool = False) -> QFont:
    face = QFont(family())
    face.setPixelSize(pixels)
    face.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Unhinted text has the same width at every scale, so an export is laid out like the screen.
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return face
