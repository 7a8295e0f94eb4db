"""The key to the boxes on the picture and to the bars in the charts."""

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from surveil.gui.overlays import draw_box
from surveil.gui.theme import LOOKS, fill
from surveil.gui.video_view import BACKDROP


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries = [
            *((look, True) for look in LOOKS.values()),
            (LOOKS["main"]._replace(label="not counted"), False),
        ]
        self.setFixedHeight(self.fontMetrics().height() + 14)
        self.setAccessibleName("Legend")
        self.setToolTip(
            "The cascade that found a face: its box on the picture, and its hatching in the charts.\n"
            "The heavy side is the one that is covered, or to which the face is turned."
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        metrics, middle = self.fontMetrics(), self.height() / 2
        widths = [metrics.horizontalAdvance(look.label) + (42 if counted else 24) for look, counted in self.entries]
        gap = min(22.0, max(2.0, (self.width() - sum(widths)) / (len(widths) + 1)))
        left = max(4.0, (self.width() - sum(widths) - gap * (len(widths) - 1)) / 2)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            for (look, counted), width in zip(self.entries, widths, strict=True):
                draw_box(painter, QRectF(left + 2, middle - 8, 14, 16), look, counted)
                if counted:
                    fill(painter, QRectF(left + 22, middle - 8, 14, 16), look)
                painter.setPen(QColor("#d8dbe0"))
                align = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRectF(left, 0, width, self.height()), align, look.label)
                left += width + gap
