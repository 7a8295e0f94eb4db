"""One source's picture, with its faces, zones and lines drawn over it."""

from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from surveil.monitor.settings import Layout, Point
from surveil.results import Result, Track

PERSON, UNCOUNTED, DRAWING = QColor("#3ddc84"), QColor("#c8c8c8"), QColor("#ffc83d")
_WAITING = {"connecting": "Starting…", "reconnecting": "Reconnecting…", "ended": "Ended", "failed": "Failed"}


def caption(owner: Track | None, yaw: int, occlusion: str) -> str:
    parts = [f"#{owner.person}" if owner and owner.person else "static" if owner and owner.state == "static" else ""]
    parts += [f"{yaw:+d}°" if yaw else "", f"{occlusion} covered" if occlusion != "none" else ""]
    return " ".join(filter(None, parts))


class VideoView(QWidget):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self._layout = layout
        self.result: Result | None = None
        self.image = QImage()
        self.setMinimumSize(240, 135)

    def show_result(self, result: Result) -> None:
        self.result = result
        if result.frame:
            height, width = result.frame.grey.shape
            self._pixels = result.frame.colour().tobytes()  # QImage borrows this memory
            self.image = QImage(self._pixels, width, height, 3 * width, QImage.Format.Format_BGR888)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#101010"))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if not (result := self.result):
                return
            if not self.image.isNull():
                size = QSizeF(self.image.size()).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
                area = QRectF(QPointF(), size)
                area.moveCenter(QRectF(self.rect()).center())
                painter.drawImage(area, self.image)
                self._draw_layout(painter, area, result)
                self._draw_faces(painter, area, result)
            counts = f"{result.counts.in_view} in view, {result.counts.total} in all"
            parts = result.source, counts, _WAITING.get(result.state), result.message
            self._label(painter, QPointF(6, 26), "  ·  ".join(filter(None, parts)), QColor("white"))

    def _draw_layout(self, painter: QPainter, area: QRectF, result: Result) -> None:
        def outline(points: tuple[Point, ...], text: str) -> None:
            corners = [area.topLeft() + QPointF(x * area.width(), y * area.height()) for x, y in points]
            painter.setPen(QPen(DRAWING, 1.5, Qt.PenStyle.DashLine))
            painter.drawPolygon(QPolygonF(corners)) if len(corners) > 2 else painter.drawLine(*corners)
            self._label(painter, corners[0], text, DRAWING)

        for line in self._layout.lines:
            outline(line.points, "{}: {} in, {} out".format(line.name, *result.counts.lines[line.name]))
        for zone in self._layout.zones:
            outline(zone.points, "{}: {} now, {} in all".format(zone.name, *result.counts.zones[zone.name]))
        for mask in self._layout.masks:
            outline(mask, "ignored")

    def _draw_faces(self, painter: QPainter, area: QRectF, result: Result) -> None:
        faces, scale = result.faces, area.width() / self.image.width()
        for box, yaw, occlusion, owner in zip(faces.boxes, faces.yaws, faces.occlusions, result.owners, strict=True):
            rectangle = QRectF(*(box * scale).tolist()).translated(area.topLeft())
            counted = owner is not None and owner.person is not None
            colour = PERSON if counted else UNCOUNTED
            painter.setPen(QPen(colour, 2, Qt.PenStyle.SolidLine if counted else Qt.PenStyle.DotLine))
            painter.drawRect(rectangle)
            if text := caption(owner, int(yaw), str(occlusion)):
                self._label(painter, rectangle.topLeft(), text, colour)

    def _label(self, painter: QPainter, corner: QPointF, text: str, colour: QColor) -> None:
        """Plain text on a dark plate, above `corner`, and kept inside the view."""
        text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 20)
        width, height = self.fontMetrics().horizontalAdvance(text) + 8, self.fontMetrics().height() + 2
        plate = QRectF(min(max(corner.x(), 0), self.width() - width), max(corner.y() - height - 2, 0), width, height)
        painter.fillRect(plate, QColor(0, 0, 0, 170))
        painter.setPen(colour)
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
