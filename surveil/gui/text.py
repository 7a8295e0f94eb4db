"""Text on the screen. Qt would read a name such as <b> as markup, and & as a shortcut."""

from html import escape

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFont, QPalette
from PyQt6.QtWidgets import QLabel

from surveil.errors import SurveilError


def label(text: str = "", scale: float = 1.0, bold: bool = False, quiet: bool = False, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setFont(font_like(widget.font(), scale, bold))
    if quiet:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return widget


def font_like(font: QFont, scale: float = 1.0, bold: bool = False) -> QFont:
    font = QFont(font)
    if font.pointSizeF() > 0:
        font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    return font


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def menu_text(text: str) -> str:
    return text.replace("&", "&&").replace("\t", " ")


def position(seconds: float, decimals: int = 0) -> str:
    """As 1:05, or 1:02:03.4."""
    whole, fraction = divmod(round(seconds * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    text = f"{hours}:{minutes:02}:{whole % 60:02}" if hours else f"{minutes}:{whole % 60:02}"
    return f"{text}.{fraction:0{decimals}}" if decimals else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cause(error: BaseException) -> str:
    """One line. The text of an error that nobody foresaw might hold a password, so only its kind is given."""
    if isinstance(error, SurveilError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(map(str, filter(None, (error.filename, error.strerror))))
    return "out of memory" if isinstance(error, MemoryError) else f"an unexpected {type(error).__name__}"
