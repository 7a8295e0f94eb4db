"""A recording from end to end: its visits, its motion, how far it is analysed, and where the picture is."""

from collections.abc import Sequence
from math import inf

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PyQt6.QtWidgets import QWidget

from surveil.gui.text import font_like, position
from surveil.gui.theme import LOOKS
from surveil.viewing.moments import Mark

MARGIN, BAND, LANES = 7, 26, 3
_STEPS = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400


def tick_step(seconds: float, most: float) -> float:
    """A round interval that cuts a span into at most so many parts."""
    least = seconds / max(most, 1)
    return next((step for step in _STEPS if step >= least), 86400 * (least // 86400 + 1))


class Timeline(QWidget):
    sought = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.marks: Sequence[Mark] = ()
        self.length, self.reach, self.position = 0.0, inf, 0.0
        self._backdrop: QPixmap | None = None
        self._drawn_for: object = None
        self.setFixedHeight(BAND + self.fontMetrics().height() + 4)
        self.setMinimumWidth(120)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")

    def show_recording(self, length: float, reach: float, marks: Sequence[Mark]) -> None:
        if (length, reach, marks) != (self.length, self.reach, self.marks):
            self.length, self.reach, self.marks, self._backdrop = length, reach, marks, None
            self.update()

    def show_position(self, time: float) -> None:
        if time != self.position:
            self.position = time
            self.update()

    def x_of(self, time: float) -> float:
        return MARGIN + (self.width() - 2 * MARGIN) * min(max(time / (self.length or 1), 0), 1)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        x = event.position().x()
        time = self.length * min(max((x - MARGIN) / (self.width() - 2 * MARGIN), 0), 1)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.sought.emit(time)
            return
        here = [mark for mark in self.marks if self.x_of(mark.start) - 2 <= x <= self.x_of(mark.stop) + 2][:8]
        names = [f"#{mark.person}" if mark.person else "motion with no face" for mark in here]
        self.setToolTip(", ".join([position(time, 1), *names, *["not analysed yet"] * (time > self.reach)]))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        drawn_for = self.size(), self.palette().cacheKey(), self.devicePixelRatioF()
        if not self._backdrop or drawn_for != self._drawn_for:
            self._backdrop, self._drawn_for = self._draw_backdrop(), drawn_for
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            x = self.x_of(self.position)
            painter.setPen(QPen(self.palette().text(), 2))
            painter.setBrush(self.palette().text())
            painter.drawLine(QLineF(x, 2, x, BAND + 3))
            painter.drawEllipse(QPointF(x, 4), 3, 3)

    def _draw_backdrop(self) -> QPixmap:
        palette, pixmap = self.palette(), QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(palette.window().color())
        with QPainter(pixmap) as painter:
            band = QRectF(MARGIN, 3, self.width() - 2 * MARGIN, BAND)
            painter.fillRect(band, palette.base())
            if self.reach < self.length:
                unknown = QRectF(QPointF(self.x_of(self.reach), band.top()), band.bottomRight())
                painter.fillRect(unknown, QBrush(palette.mid().color(), Qt.BrushStyle.BDiagPattern))
            self._draw_marks(painter, band)
            painter.setPen(palette.mid().color())
            painter.drawRect(band)
            painter.setFont(font_like(self.font(), 0.85))
            painter.setPen(palette.placeholderText().color())
            step = tick_step(self.length, self.width() / 80)
            for number in range(int(self.length / step) + 1):
                x, text = self.x_of(number * step), position(number * step)
                painter.drawLine(QLineF(x, band.bottom(), x, band.bottom() + 4))
                if x + 3 + painter.fontMetrics().horizontalAdvance(text) < self.width():
                    painter.drawText(QPointF(x + 3, self.height() - 2), text)
        return pixmap

    def _draw_marks(self, painter: QPainter, band: QRectF) -> None:
        """Visits are thick bars with a dark start, in lanes where they overlap. Motion is a thin one below them."""
        ends, visit, motion = [-inf] * LANES, QColor(LOOKS["main"].colour), QColor("#e69f00")
        scale = band.width() / (self.length or 1)
        # A long recording has many marks to a pixel, and one of them shows as much as all.
        bars = {(int(start * scale), int(stop * scale), not person) for start, stop, person in self.marks}
        for start, stop, faceless in sorted(bars):
            left = band.left() + min(max(start, 0), band.width())
            width = max(2.0, band.left() + min(stop, band.width()) - left)
            if not faceless:
                lane = next((lane for lane, end in enumerate(ends) if end < left - 4), ends.index(min(ends)))
                ends[lane] = max(ends[lane], left + width)
                painter.fillRect(QRectF(left, band.top() + 2 + 7 * lane, width, 6), visit)
                painter.fillRect(QRectF(left, band.top() + 2 + 7 * lane, 2, 6), visit.darker(190))
            else:
                painter.fillRect(QRectF(left, band.bottom() - 3, width, 2), motion)
