"""One record of colours becomes the palette and the style sheet."""

from dataclasses import asdict
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from studio.files import resource
from studio.gui.fonts import font
from studio.render.colours import Colours, mixed

_ROLES = {
    "window": ("Window",),
    "panel": ("Base", "AlternateBase"),
    "field": ("Button", "ToolTipBase"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "disabled": ("PlaceholderText",),
    "accent": ("Highlight", "Accent", "Link"),
    "on_accent": ("HighlightedText",),
    "border": ("Light", "Midlight", "Mid", "Dark", "Shadow"),
}


def apply_theme(colours: Colours) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    palette = QPalette()
    for token, roles in _ROLES.items():
        for role in (QPalette.ColorRole[name] for name in roles):
            palette.setColor(role, QColor(getattr(colours, token)))
            if token == "text":
                palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours.disabled))
    tokens = asdict(colours) | {
        "icons": resource("icons").as_posix(),
        "accent_hover": mixed(colours.accent, colours.text, 0.18),
        "accent_wash": mixed(colours.panel, colours.accent, 0.16),
        "accent_focus": mixed(colours.panel, colours.accent, 0.28),
        "veil": colours.window.replace("#", "#d8"),
        "landed_wash": mixed(colours.panel, colours.landed, 0.16),
        "crashed_wash": mixed(colours.panel, colours.crashed, 0.16),
    }
    sheet = Template(resource("style.qss").read_text("utf-8")).substitute(tokens)
    if first := not app.styleSheet():
        app.setStyle("Fusion")
    if sheet != app.styleSheet():
        app.setPalette(palette)
        app.setStyleSheet(sheet)
    if first:  # Last, since the first sheet gives menus and lists the system's fonts back.
        app.setFont(font(13))
