"""Drawing and changing zones, lines and masks with the mouse."""

from PyQt6.QtCore import QEvent, QLineF, QObject, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QPolygonF
from PyQt6.QtWidgets import QInputDialog, QMenu

from surveil.errors import SettingsError
from surveil.gui.overlays import Canvas
from surveil.gui.video_view import VideoView
from surveil.monitor.settings import Layout, Point
from surveil.viewing.drawing import Kind, Shape, layout_of, new_shape

REACH = 9  # points within which the pointer is on a corner or an edge
KINDS: dict[str, Kind] = {"line": "line", "zone": "zone", "mask": "mask"}
_AREA = "Drag for a rectangle, or click each corner and double-click the last. Esc cancels."
HINTS = {
    "edit": "Drag a shape or a corner. Double-click an edge to add a corner. Right-click to rename, reverse or delete.",
    "line": "Drag across the way, at head height. Crossing along the arrow counts as in. Esc cancels.",
    "zone": f"A zone counts the faces whose centre is in it. {_AREA}",
    "mask": f"Faces in a mask are ignored. {_AREA}",
}


class Editor(QObject):
    """`tool` is a key of `HINTS`, or "" to leave the view alone. `shapes` are shown while one is being changed."""

    edited = pyqtSignal(Layout, str)
    refused = pyqtSignal(SettingsError)
    drawn = pyqtSignal()

    def __init__(self, view: VideoView) -> None:
        super().__init__(view)
        self.tool = ""
        self.chosen: int | None = None
        self._view = view
        self._saved: list[Shape] = []
        self._draft: list[Point] = []
        self._pointer: Point = 0.0, 0.0
        self._press: Point | None = None
        self._corner: int | None = None
        view.decorate = self._decorate
        view.installEventFilter(self)

    def load(self, shapes: list[Shape]) -> None:
        if len(shapes) != len(self._saved):
            self.chosen = None
        self._view.shapes = self._saved = shapes

    def set_tool(self, tool: str) -> None:
        self.tool, self._draft, self._press = tool, [], None
        self.chosen = self.chosen if tool == "edit" else None
        self._view.shapes = self._saved
        self._view.setMouseTracking(bool(tool))
        self._view.setCursor(Qt.CursorShape.CrossCursor if tool in KINDS else Qt.CursorShape.ArrowCursor)
        self._view.update()

    def finish(self) -> None:
        """Close the outline that is being clicked out."""
        if self.tool in KINDS and len(self._draft) >= 3:
            self._add(self._draft)

    def delete(self) -> None:
        if self.chosen is not None:
            shapes = list(self._saved)
            self._commit(shapes, f"delete {shapes.pop(self.chosen).kind}")

    def rename(self) -> None:
        if self.chosen is not None and (shape := self._saved[self.chosen]).kind != "mask":
            name, agreed = QInputDialog.getText(self._view, "Rename", f"Name of this {shape.kind}:", text=shape.name)
            if agreed:
                self._change(shape._replace(name=name.strip()), "rename")

    def menu_at(self, place: QPointF) -> QMenu | None:
        self.chosen, corner = self._hit(place)
        if self.chosen is None:
            return None
        shape, menu = self._saved[self.chosen], QMenu(self._view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if shape.kind != "mask":
            menu.addAction("Rename…", self.rename)
        if shape.kind == "line":
            menu.addAction("Swap in and out", lambda: self._change(shape.with_points(shape.points[::-1]), "reverse"))
        if corner is not None and len(shape.points) > 3:
            menu.addAction("Remove corner", lambda: self._change(shape.without_corner(corner), "reshape"))
        menu.addAction(f"Delete {shape.kind}", self.delete)
        return menu

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(event, QMouseEvent) or not self.tool or self._view.image.isNull():
            return False
        place, area, kind = event.position(), self._view.area, event.type()
        self._pointer = (place.x() - area.left()) / area.width(), (place.y() - area.top()) / area.height()
        if kind == QEvent.Type.MouseButtonPress:
            self._view.pressed.emit()
        if kind == QEvent.Type.MouseMove:
            self._drag()
        elif event.button() != Qt.MouseButton.LeftButton:
            if kind == QEvent.Type.MouseButtonPress and self.tool == "edit" and (menu := self.menu_at(place)):
                menu.popup(event.globalPosition().toPoint())
        elif kind == QEvent.Type.MouseButtonPress:
            self._press = self._pointer
            if self.tool == "edit":
                self.chosen, self._corner = self._hit(place)
        elif kind == QEvent.Type.MouseButtonDblClick:
            self._double_click(place)
        elif self._press:
            press, self._press = self._press, None
            self._release(press)
        self._view.update()
        return True

    def _drag(self) -> None:
        if self._press and self.tool == "edit" and self.chosen is not None:
            shape, shapes = self._saved[self.chosen], list(self._saved)
            if self._corner is not None:
                shapes[self.chosen] = shape.with_corner(self._corner, self._pointer)
            else:
                shapes[self.chosen] = shape.moved(self._pointer[0] - self._press[0], self._pointer[1] - self._press[1])
            self._view.shapes = shapes

    def _release(self, press: Point) -> None:
        if self.tool == "edit":
            shapes, self._view.shapes = list(self._view.shapes), self._saved
            if self.chosen is not None and not self._near(press, self._pointer, 3):
                self._commit(shapes, f"move {shapes[self.chosen].kind}")
        elif not self._draft and not self._near(press, self._pointer):
            self._add(self._dragged(press))
        elif len(self._draft) >= 3 and self._near(self._draft[0], self._pointer):
            self.finish()
        elif not self._draft or not self._near(self._draft[-1], self._pointer):
            self._draft.append(self._pointer)
            if self.tool == "line" and len(self._draft) == 2:
                self._add(self._draft)

    def _double_click(self, place: QPointF) -> None:
        if self.tool != "edit":
            self.finish()
        elif self.chosen is not None:
            shape = self._saved[self.chosen]
            if shape.kind != "line" and (edge := self._edge_at(shape, place)) is not None:
                self._change(shape.with_corner(edge + 1, self._pointer, insert=True), "reshape")
            else:
                self.rename()

    def _dragged(self, press: Point) -> list[Point]:
        (x0, y0), (x1, y1) = press, self._pointer
        return [(x0, y0), (x1, y1)] if self.tool == "line" else [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]

    def _add(self, points: list[Point]) -> None:
        shape, self._draft = new_shape(KINDS[self.tool], points, self._saved), []
        if self._commit([*self._saved, shape], f"draw {shape.kind}"):
            self.chosen = self._saved.index(shape) if shape in self._saved else None
            self.drawn.emit()

    def _change(self, shape: Shape, verb: str) -> None:
        shapes = [shape if index == self.chosen else other for index, other in enumerate(self._saved)]
        self._commit(shapes, f"{verb} {shape.kind}")

    def _commit(self, shapes: list[Shape], deed: str) -> bool:
        try:
            layout = layout_of(shapes)
        except SettingsError as error:
            self.refused.emit(error)
            return False
        if shapes != self._saved:
            self.edited.emit(layout, deed)
        return True

    def _place(self, point: Point) -> QPointF:
        area = self._view.area
        return area.topLeft() + QPointF(point[0] * area.width(), point[1] * area.height())

    def _near(self, one: Point, other: Point, reach: float = REACH) -> bool:
        return QLineF(self._place(one), self._place(other)).length() <= reach

    def _hit(self, place: QPointF) -> tuple[int | None, int | None]:
        """The topmost shape at a place, and its corner if that is there. Corners come before insides."""
        topmost = list(enumerate(self._saved))[::-1]
        for index, shape in topmost:
            for corner, point in enumerate(shape.points):
                if QLineF(self._place(point), place).length() <= REACH:
                    return index, corner
        for index, shape in topmost:
            outline = QPolygonF(list(map(self._place, shape.points)))
            if self._edge_at(shape, place) is not None or outline.containsPoint(place, Qt.FillRule.OddEvenFill):
                return index, None
        return None, None

    def _edge_at(self, shape: Shape, place: QPointF) -> int | None:
        corners = list(map(self._place, shape.points))
        for index, (start, stop) in enumerate(zip(corners, [*corners[1:], corners[0]], strict=True)):
            edge = stop - start
            share = QPointF.dotProduct(place - start, edge) / (QPointF.dotProduct(edge, edge) or 1)
            if QLineF(start + edge * min(max(share, 0), 1), place).length() <= REACH:
                return index
        return None

    def _decorate(self, canvas: Canvas) -> None:
        if self.tool == "edit":
            for index, shape in enumerate(self._view.shapes):
                canvas.handles(shape, index == self.chosen)
        elif self._draft or self._press:
            points = [*self._draft, self._pointer] if self._draft else self._dragged(self._press or self._pointer)
            draft = new_shape(KINDS[self.tool], points, ())
            canvas.shape(draft)
            canvas.handles(draft, True)
