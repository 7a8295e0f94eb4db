"""Drawing faces, zones, lines and masks over a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import hypot

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from surveil.gui.theme import Look, look_of
from surveil.monitor.settings import Point
from surveil.results import Counts
from surveil.viewing.drawing import Shape
from surveil.viewing.moments import Face

WHITE, UNCOUNTED, SHADOW, PLATE = QColor("white"), QColor("#d0d0d0"), QColor(0, 0, 0, 170), QColor(12, 14, 18, 205)
FACE_ASPECT = 1.25  # height over width


@dataclass
class Overlays:
    """What is drawn; all views share one."""

    boxes: bool = True
    labels: bool = True
    trails: bool = True
    shapes: bool = True
    blur: bool = False


def caption(face: Face, brief: bool = False) -> str:
    name = f"#{face.person}" if face.person else "static" if face.static else ""
    if brief or face.static:
        return name
    cascade = look_of(face.cascade).label if face.cascade != "main" else ""
    return " ".join(filter(None, (name, f"{face.score:.2f}", cascade, f"{face.yaw:+d}°" if face.yaw else "")))


def shape_caption(shape: Shape, counts: Counts | None) -> str:
    if shape.kind == "mask":
        return "ignored"
    if shape.kind == "line" and counts and shape.name in counts.lines:
        return "{}: {} in, {} out".format(shape.name, *counts.lines[shape.name])
    if shape.kind == "zone" and counts and shape.name in counts.zones:
        return "{}: {} now, {} in all".format(shape.name, *counts.zones[shape.name])
    return shape.name


def draw_box(painter: QPainter, box: QRectF, look: Look, counted: bool) -> None:
    """The heavy side is the one that is covered, or to which the face is turned."""
    colour = QColor(look.colour) if counted else UNCOUNTED
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(SHADOW, 3.5 if counted else 2.5))
    painter.drawRect(box)
    painter.setPen(QPen(colour, 2 if counted else 1.5, Qt.PenStyle.SolidLine if counted else Qt.PenStyle.DotLine))
    painter.drawRect(box)
    sides = {
        "top": (box.topLeft(), box.topRight()),
        "bottom": (box.bottomLeft(), box.bottomRight()),
        "left": (box.topLeft(), box.bottomLeft()),
        "right": (box.topRight(), box.bottomRight()),
    }
    if look.side:
        painter.setPen(QPen(colour, 6, cap=Qt.PenCapStyle.FlatCap))
        painter.drawLine(QLineF(*sides[look.side]))


class Canvas:
    """Draws on a picture that fills `area`, at `scale` points to each of the frame's pixels."""

    def __init__(self, painter: QPainter, area: QRectF, scale: float) -> None:
        self.painter, self._area, self._scale = painter, area, scale
        self._plates: list[QRectF] = []

    def faces(self, faces: Sequence[Face], overlays: Overlays, chosen: int | None = None) -> None:
        painter, origin = self.painter, self._area.topLeft()
        boxes = [QRectF(*(value * self._scale for value in face.box)).translated(origin) for face in faces]
        for face, box in zip(faces, boxes, strict=True):
            look = look_of(face.cascade)
            if overlays.trails and len(face.trail) > 1:
                points = [origin + QPointF(x, y) * self._scale for x, y in face.trail]
                self._stroke([*points, box.center()], QPen(QColor(look.colour), 1.5))
            if overlays.boxes:
                draw_box(painter, box, look, face.person is not None)
            if chosen and face.person == chosen:
                ring = QPolygonF(box.adjusted(-7, -7, 7, 7))
                self._stroke([ring[i] for i in range(len(ring))], QPen(WHITE, 2))
        for face, box in zip(faces, boxes, strict=True) if overlays.labels else ():
            colour = QColor(look_of(face.cascade).colour).lighter(125) if face.person else UNCOUNTED
            corner = box.topLeft() - QPointF(2, 3)
            # In a crowd, a label that would cover another shrinks to the number.
            if not self.label(corner, caption(face), colour, yielding=True):
                self.label(corner, caption(face, brief=True), colour)

    def shape(self, shape: Shape) -> None:
        painter, corners = self.painter, self.points(shape.points)
        if shape.kind == "line" and len(corners) == 2:
            self._stroke(corners, QPen(WHITE, 2))
            self._arrow(*corners)
            return
        painter.setPen(Qt.PenStyle.NoPen)
        masked = shape.kind == "mask"
        hatch = QBrush(QColor(255, 255, 255, 110), Qt.BrushStyle.BDiagPattern)
        for brush in (QColor(0, 0, 0, 120), hatch) if masked else (QColor(255, 255, 255, 28),):
            painter.setBrush(brush)
            painter.drawPolygon(QPolygonF(corners))
        self._stroke([*corners, corners[0]], QPen(WHITE, 1.5, Qt.PenStyle.DashLine))

    def shape_label(self, shape: Shape, counts: Counts | None) -> None:
        corner = min(self.points(shape.points), key=lambda point: point.x() + point.y())
        text = shape_caption(shape, counts)
        if not self.label(corner - QPointF(0, 3), text, WHITE, yielding=True):
            self.label(corner + QPointF(0, self.painter.fontMetrics().height() + 6), text, WHITE)

    def handles(self, shape: Shape, chosen: bool) -> None:
        self.painter.setPen(QPen(QColor("black"), 1))
        self.painter.setBrush(QColor("#ffc83d") if chosen else WHITE)
        for corner in self.points(shape.points):
            self.painter.drawRect(QRectF(corner.x() - 4.5, corner.y() - 4.5, 9, 9))

    def smallest_face(self, width: float) -> None:
        box = QRectF(0, 0, width * self._scale, width * self._scale * FACE_ASPECT)
        box.moveBottomLeft(self._area.bottomLeft() + QPointF(14, -34))
        self.painter.setBrush(QColor(255, 200, 61, 110))
        for pen in QPen(SHADOW, 3.5), QPen(QColor("#ffc83d"), 1.5):
            self.painter.setPen(pen)
            self.painter.drawEllipse(box)
        self.label(box.bottomRight() + QPointF(5, 0), f"smallest face: {width:g} px", QColor("#ffc83d"))

    def points(self, points: Iterable[Point]) -> list[QPointF]:
        area = self._area
        return [area.topLeft() + QPointF(x * area.width(), y * area.height()) for x, y in points]

    def label(self, corner: QPointF, text: str, colour: QColor, yielding: bool = False) -> bool:
        """Plain text on a plate above `corner`, inside the picture. False if it is `yielding` to another."""
        painter, area, metrics = self.painter, self._area, self.painter.fontMetrics()
        if not text:
            return True
        text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width()) - 12)
        width, height = metrics.horizontalAdvance(text) + 8, metrics.height() + 2
        left = max(min(corner.x(), area.right() - width), area.left())
        plate = QRectF(left, max(min(corner.y(), area.bottom()) - height, area.top()), width, height)
        if yielding and any(map(plate.intersects, self._plates)):
            return False
        self._plates.append(plate)
        painter.fillRect(plate, PLATE)
        painter.setPen(colour)
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
        return True

    def _stroke(self, points: Sequence[QPointF], pen: QPen) -> None:
        for each in QPen(SHADOW, pen.widthF() + 2.5), pen:
            self.painter.setPen(each)
            self.painter.drawPolyline(QPolygonF(points))

    def _arrow(self, start: QPointF, stop: QPointF) -> None:
        """It points to the side that counts as in."""
        along = stop - start
        if length := hypot(along.x(), along.y()):
            along /= length
            inward, foot = QPointF(-along.y(), along.x()), start * 0.15 + stop * 0.85
            self.painter.setPen(QPen(SHADOW, 1))
            self.painter.setBrush(WHITE)
            self.painter.drawPolygon(QPolygonF([foot - along * 7, foot + along * 7, foot + inward * 12]))
            self.label(foot + inward * 26 + QPointF(-9, 9), "in", WHITE)
