"""One source's picture, with its overlays and its state."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from surveil.gui.background import Background
from surveil.gui.overlays import WHITE, Canvas, Overlays
from surveil.gui.rendering import render
from surveil.gui.text import font_like, tooltip
from surveil.viewing.drawing import Shape
from surveil.viewing.moments import Moment

BACKDROP = QColor("#0c0e12")


class Status(NamedTuple):
    """`blocking`: the picture, if there is one, is not the present; so it is dimmed, and this stands in its middle."""

    headline: str
    detail: str = ""
    blocking: bool = False
    bad: bool = False


class VideoView(QWidget):
    """`moment` is the one on the screen: a picture and its overlays always change together.

    chosen: a person to ring. framed: it is the chosen one of several. decorate: draws last.
    smallest_face: a width in the frame's pixels, to draw to scale.
    """

    pressed = pyqtSignal()
    double_clicked = pyqtSignal()
    shown = pyqtSignal()

    def __init__(self, overlays: Overlays, background: Background) -> None:
        super().__init__()
        self.moment, self.image, self.frame_size = Moment(), QImage(), (16, 9)
        self.title, self.framed = "", False
        self.status: Status | None = None
        self.shapes: Sequence[Shape] = ()
        self.chosen: int | None = None
        self.smallest_face = 0.0
        self.decorate: Callable[[Canvas], None] | None = None
        self._overlays, self._background = overlays, background
        self._asked: tuple[Moment, tuple[int, int], bool] = self.moment, (0, 0), False
        self._looks: object = None
        self._busy = self._blurred = False
        self.setMinimumSize(160, 90)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def area(self) -> QRectF:
        """Where the picture is."""
        size = QSizeF(*self.frame_size).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF((self.width() - size.width()) // 2, (self.height() - size.height()) // 2), size)

    def present(self, moment: Moment) -> None:
        """Call this often. It does only what has become necessary, and leaves out frames that come too fast."""
        looks = (
            self.title,
            self.framed,
            self.status,
            self.shapes,
            self.chosen,
            self.smallest_face,
            replace(self._overlays),
        )
        if looks != self._looks:
            self._looks = looks
            self.setAccessibleName(" ".join([self.title, *(self.status[:2] if self.status else ())]))
            self.setToolTip(tooltip(self.status.detail) if self.status and self.status.bad else "")
            self.update()
        ratio = self.devicePixelRatioF()
        room, blur = (round(self.width() * ratio), round(self.height() * ratio)), self._overlays.blur
        if self._busy or (moment is self._asked[0] and (room, blur) == self._asked[1:]):
            return
        self._asked = moment, room, blur
        if moment.frame:
            self._busy = True
            self._background.run(partial(render, moment, room, blur), self._take, self._fail)
        else:
            self._take((QImage(), self.frame_size))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.pressed.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.double_clicked.emit()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        area, status = self.area, self.status
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            pictured = not self.image.isNull() and (self._blurred or not self._overlays.blur)
            if pictured and abs(self.image.deviceIndependentSize().width() - area.width()) < 1.5:
                painter.drawImage(area.topLeft(), self.image)
            elif pictured:  # it is being resized
                painter.drawImage(area, self.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if status and status.blocking:
                painter.fillRect(area, QColor(12, 14, 18, 200))
                self._draw_status(painter, status)
            canvas = Canvas(painter, area, area.width() / self.frame_size[0])
            heading = Canvas(painter, QRectF(self.rect()).adjusted(4, 4, -4, -4), 1)
            note = ". ".join(filter(None, status[:2])) if status and not status.blocking else ""
            if pictured and not (status and status.blocking):
                painter.setClipRect(area.adjusted(-5, -5, 5, 5))
                self._draw_overlays(canvas)
                painter.setClipping(False)
                painter.setFont(self.font())
            heading.label(QPointF(), self.title, WHITE)
            heading.label(QPointF(0, self.height()), note, QColor("#ff9d8f" if status and status.bad else "#ffc83d"))
            if self.framed:
                painter.setPen(QPen(self.palette().highlight().color(), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5))

    def _take(self, rendered: tuple[QImage, tuple[int, int]]) -> None:
        self.image, self.frame_size = rendered
        self.image.setDevicePixelRatio(self.devicePixelRatioF())
        self.moment, _, self._blurred = self._asked
        self._busy = False
        self.update()
        self.shown.emit()

    def _fail(self, error: BaseException) -> None:
        self._busy = False
        self._background.failed.emit(error)

    def _draw_overlays(self, canvas: Canvas) -> None:
        overlays = self._overlays
        canvas.painter.setFont(font_like(self.font(), min(max(self.area.width() / 720, 0.8), 1.2)))
        shapes = self.shapes if overlays.shapes else ()
        for shape in shapes:
            canvas.shape(shape)
        canvas.faces(self.moment.faces or (), overlays, self.chosen)
        for shape in shapes:
            canvas.shape_label(shape, self.moment.counts)
        if self.smallest_face:
            canvas.smallest_face(self.smallest_face)
        if self.decorate:
            self.decorate(canvas)

    def _draw_status(self, painter: QPainter, status: Status) -> None:
        width = min(self.width() - 24, 560)
        text = QRectF((self.width() - width) / 2, 0, width, self.height())
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        if any(painter.fontMetrics().horizontalAdvance(word) > width for word in status.detail.split()):
            flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWrapAnywhere
        detail, line = painter.boundingRect(text, flags, status.detail).height(), 2 * painter.fontMetrics().height()
        text.setTop(max(line, (self.height() - detail - line) / 2))
        painter.setFont(font_like(self.font(), 1.4, bold=True))
        painter.setPen(QColor("#ff9d8f") if status.bad else WHITE)
        painter.drawText(text, flags, status.headline)
        painter.setFont(self.font())
        painter.setPen(QColor("#c9cdd4"))
        painter.drawText(text.adjusted(0, line, 0, 0), flags, status.detail)
