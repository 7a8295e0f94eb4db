"""Palettes, the look of each cascade, and icons that follow the palette."""

from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QIcon, QPainter, QPalette, QPixmap, QPolygonF
from PyQt6.QtWidgets import QApplication

Role = QPalette.ColorRole
THEMES = "system", "light", "dark"

_ROLES = {  # light, dark
    Role.Window: ("#f1f2f4", "#23262b"),
    Role.Base: ("#ffffff", "#17191d"),
    Role.AlternateBase: ("#e9ecf0", "#2b2f36"),
    Role.Button: ("#f7f8fa", "#32363e"),
    Role.ToolTipBase: ("#ffffff", "#32363e"),
    Role.Mid: ("#c3c8d0", "#4a505a"),
    Role.Highlight: ("#1667c4", "#3f87dd"),
    Role.HighlightedText: ("#ffffff", "#ffffff"),
    Role.PlaceholderText: ("#5b626d", "#a2a9b4"),
}
_TEXT_ROLES = Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText


class Look(NamedTuple):
    """How a cascade is told from the others: by name, by the heavy side of its box and by hatching, besides colour."""

    label: str
    colour: str
    side: str
    hatch: Qt.BrushStyle


# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
LOOKS = {
    "main": Look("main", "#1fbf92", "", Qt.BrushStyle.NoBrush),
    "lower": Look("scarf", "#e69f00", "bottom", Qt.BrushStyle.HorPattern),
    "upper": Look("sunglasses", "#56b4e9", "top", Qt.BrushStyle.DiagCrossPattern),
    "left": Look("left", "#e08cba", "left", Qt.BrushStyle.FDiagPattern),
    "right": Look("right", "#f0e442", "right", Qt.BrushStyle.BDiagPattern),
}


def look_of(cascade: str) -> Look:
    """A cascade that the user derived goes by its own name."""
    return LOOKS.get(cascade) or Look(cascade, "#e8743b", "", Qt.BrushStyle.VerPattern)


def brushes(look: Look) -> tuple[QBrush, QBrush]:
    """The colour, and the hatching to put over it."""
    return QBrush(QColor(look.colour)), QBrush(QColor(0, 0, 0, 170), look.hatch)


def fill(painter: QPainter, area: QRectF, look: Look) -> None:
    for brush in brushes(look):
        painter.fillRect(area, brush)


def apply_theme(theme: str) -> None:
    hints = QApplication.styleHints()
    dark = theme == "dark" or (theme == "system" and hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark)
    palette = QPalette(QColor(_ROLES[Role.Button][dark]), QColor(_ROLES[Role.Window][dark]))
    for role, colours in _ROLES.items():
        palette.setColor(role, QColor(colours[dark]))
    for role in _TEXT_ROLES:
        palette.setColor(role, QColor(("#1b1e23", "#e8eaee")[dark]))
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(("#9aa0a9", "#6c727c")[dark]))
    QApplication.setPalette(palette)
    palette.setColor(Role.Base, palette.button().color())  # or a menu would merge with the list under it
    QApplication.setPalette(palette, "QMenu")


def _bar(left: float, width: float = 2) -> list[tuple[float, float]]:
    return [(left, 3), (left + width, 3), (left + width, 13), (left, 13)]


_ICONS: dict[str, list[list[tuple[float, float]]]] = {  # polygons on a square of 16
    "play": [[(4, 2), (14, 8), (4, 14)]],
    "pause": [_bar(3.5, 3), _bar(9.5, 3)],
    "step": [_bar(3), [(7, 3), (14, 8), (7, 13)]],
    "skip": [[(0, 3), (6.5, 8), (0, 13)], [(6.5, 3), (13, 8), (6.5, 13)], _bar(13)],
}


def icon(name: str, mirrored: bool = False) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QApplication.palette().buttonText())
        for polygon in _ICONS[name]:
            painter.drawPolygon(QPolygonF([QPointF(4 * (16 - x if mirrored else x), 4 * y) for x, y in polygon]))
    return QIcon(pixmap)


def application_icon() -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(QColor(LOOKS["main"].colour))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(6, 6, 52, 52, QColor("#17191d"))
        painter.setBrush(QColor("white"))
        painter.drawEllipse(QRectF(21, 13, 22, 25))
        painter.drawChord(QRectF(13, 41, 38, 34), 0, 180 * 16)
    return QIcon(pixmap)
