"""A list of visits, each as a card with its best face."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from PyQt6.QtCore import QAbstractListModel, QEvent, QModelIndex, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from surveil.export.painting import CELLS
from surveil.gui.overlays import Overlays
from surveil.gui.text import counted, font_like, position, tooltip
from surveil.gui.theme import fill, look_of

_ROOT = QModelIndex()
_SMOOTH = Qt.TransformationMode.SmoothTransformation


class Card(NamedTuple):
    """`face` is JPEG, or empty. `cascades` has the detections of each, or their shares.

    A span of motion has no detections, and for `person` a negative number that tells it from the others.
    """

    person: int
    note: str
    where: str
    dwell: float
    detections: int = 0
    rate: float = 0.0
    cascades: Mapping[str, float] = {}
    face: bytes = b""

    @property
    def title(self) -> str:
        return f"#{self.person}" if self.detections else "Motion"

    @property
    def lines(self) -> tuple[str, str]:
        dwell = f"{self.dwell:.1f} s" if self.dwell < 60 else position(self.dwell)
        found = (
            f"{counted(self.detections, 'detection')} · rate {self.rate:.0%}"
            if self.detections
            else "No face was found"
        )
        return f"Dwell {dwell} · {self.where}", found

    @property
    def description(self) -> str:
        total = sum(self.cascades.values()) or 1
        shares = ", ".join(f"{look_of(name).label} {share / total:.0%}" for name, share in self.cascades.items())
        found = f"Found in {self.rate:.0%} of its frames: {shares}" if self.detections else self.lines[1]
        return "\n".join([f"{self.title}, {self.note}", self.lines[0], found])


@lru_cache(256)
def face_image(jpeg: bytes, blur: bool) -> QImage:
    image = QImage.fromData(jpeg)
    if blur and not image.isNull():
        small = image.scaled(CELLS, CELLS, transformMode=_SMOOTH)
        return small.scaled(image.size(), transformMode=_SMOOTH)
    return image


class _Model(QAbstractListModel):
    cards: Sequence[Card] = ()

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.cards)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self.cards[index.row()].description)
        return self.cards[index.row()].description if role == Qt.ItemDataRole.AccessibleTextRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: "CardList", overlays: Overlays) -> None:
        super().__init__(view)
        self._view, self._overlays = view, overlays

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        assert painter
        card, palette, metrics = self._view.cards[index.row()], option.palette, option.fontMetrics
        plate = QRectF(option.rect).adjusted(4, 4, -2, -1)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        chosen = option.state & QStyle.StateFlag.State_Selected
        painter.setPen(QPen(palette.highlight(), 2.5) if chosen else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(palette.alternateBase())
        painter.drawRoundedRect(plate, 5, 5)
        slot = QRectF(plate.left() + 5, plate.top() + 5, 0.84 * (plate.height() - 10), plate.height() - 10)
        self._face(painter, slot, card, option)

        row = QRectF(slot.right() + 8, slot.top(), plate.right() - slot.right() - 16, metrics.height() + 1)
        painter.setPen(palette.placeholderText().color())
        painter.drawText(row, Qt.AlignmentFlag.AlignRight, card.note)
        painter.setPen(palette.text().color())
        painter.setFont(font_like(option.font, bold=True))
        painter.drawText(row, card.title)
        painter.setFont(option.font)
        for line in card.lines:
            row.translate(0, row.height())
            text = metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, int(row.width()))
            painter.drawText(row, Qt.TextFlag.TextSingleLine, text)
        left, total = row.left(), sum(card.cascades.values()) or 1
        for name, share in card.cascades.items():
            width = row.width() * share / total
            fill(painter, QRectF(left, slot.bottom() - 9, width, 8), look_of(name))
            left += width
        painter.restore()

    def _face(self, painter: QPainter, slot: QRectF, card: Card, option: QStyleOptionViewItem) -> None:
        image = face_image(card.face, self._overlays.blur)
        if image.isNull():
            painter.fillRect(slot, option.palette.base())
            painter.setPen(option.palette.placeholderText().color())
            painter.drawText(slot, Qt.AlignmentFlag.AlignCenter, "no\npicture")
            return
        part = QRectF(slot.topLeft(), slot.size().scaled(image.size().toSizeF(), Qt.AspectRatioMode.KeepAspectRatio))
        part.moveCenter(QRectF(image.rect()).center())
        painter.drawImage(slot, image, part)


class CardList(QListView):
    """As many columns as fit. `empty` is said when there is no card. `picked` follows the mouse and the keys."""

    picked = pyqtSignal(object)

    def __init__(self, overlays: Overlays, empty: str) -> None:
        super().__init__()
        self.empty = empty
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self, overlays))
        self.setAccessibleName("Visits")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.card_width = self.fontMetrics().horizontalAdvance("#1234  2026-03-14 09:30:00") + 96
        self.setMinimumWidth(self.card_width)
        self.clicked.connect(self._pick)

    @property
    def cards(self) -> Sequence[Card]:
        return self._model.cards

    @property
    def chosen(self) -> list[int]:
        return [self.cards[index.row()].person for index in self.selectedIndexes()]

    def show_cards(self, cards: Sequence[Card]) -> None:
        """The selection stays with its people."""
        people, chosen = [card.person for card in cards], self.chosen
        if people == [card.person for card in self.cards]:
            self._model.cards = cards
        else:
            self._model.beginResetModel()
            self._model.cards = cards
            self._model.endResetModel()
            selection = self.selectionModel()
            assert selection
            for row in (row for row, person in enumerate(people) if person in chosen):
                selection.setCurrentIndex(self._model.index(row), selection.SelectionFlag.Select)
        self.redraw()

    def choose(self, row: int) -> None:
        self.setCurrentIndex(self._model.index(row))
        self._pick(self.currentIndex())

    def redraw(self) -> None:
        if viewport := self.viewport():
            viewport.update()

    def event(self, event: QEvent | None) -> bool:
        overriding = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        columns = overriding and self.width() >= 2 * self.gridSize().width()
        if columns and isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            event.accept()  # here they move between the columns, and do not step the video
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        before = self.currentIndex()
        super().keyPressEvent(event)
        if self.currentIndex() != before:
            self._pick(self.currentIndex())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        width = self.maximumViewportSize().width() - 4
        self.setGridSize(QSize(width // max(1, width // self.card_width), 3 * self.fontMetrics().height() + 32))
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self.cards and (viewport := self.viewport()):
            with QPainter(viewport) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(viewport.rect().adjusted(16, 0, -16, 0), flags, self.empty)

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            self.picked.emit(self.cards[index.row()].person)
