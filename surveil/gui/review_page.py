"""The page that goes through a log's visits."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import cv2
import numpy as np
from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QUndoStack
from PyQt6.QtWidgets import QFileDialog, QHBoxLayout, QPushButton, QSplitter, QVBoxLayout, QWidget

from surveil.frames import Frame
from surveil.gui.background import Background
from surveil.gui.cards import Card, CardList
from surveil.gui.filters import FilterBar
from surveil.gui.legend import Legend
from surveil.gui.overlays import Overlays
from surveil.gui.states import player_status
from surveil.gui.text import cause, counted, label
from surveil.gui.transport import Transport
from surveil.gui.undo import Undoable
from surveil.gui.video_view import Status, VideoView
from surveil.log import review
from surveil.log.report import local
from surveil.monitor.settings import CaptureSettings
from surveil.viewing.logged import Projector
from surveil.viewing.moments import Moment
from surveil.viewing.player import Player

PAGE = 500  # visits that are listed at first, and more each time that the list is scrolled to its end
RELOAD_SECONDS = 3.0  # at least; a run or a scan may be writing
FORMATS = {"Table (*.csv)": ".csv", "Page with charts and faces (*.html)": ".html", "JSON (*.json)": ".json"}
_PROMPT = Status("No visit chosen", "Click a face to see that moment.", blocking=True)


class ReviewPage(QWidget):
    said = pyqtSignal(str)

    def __init__(self, overlays: Overlays, renderer: Background, settings: CaptureSettings) -> None:
        super().__init__()
        self.path: Path | None = None
        self.background, self.undo = Background(self), QUndoStack(self)
        self.filters, self.list = FilterBar(), CardList(overlays, "No log is open.\nFile > Open log… chooses one.")
        self.view, self.transport, self.splitter = VideoView(overlays, renderer), Transport(stacked=True), QSplitter()
        self.summary, self.details = label(quiet=True), label(wrap=True)
        self.dismiss_button, self.export_button = QPushButton("Dismiss"), QPushButton("Export…")
        self.undo_button = QPushButton("Undo")
        self._visits: dict[int, dict[str, Any]] = {}
        self._limit, self._count, self._reload_at, self._marks_at = PAGE, 0, 0.0, 0.0
        self._projector = Projector(settings)  # the background thread's
        self._still = Moment()
        self.view.status = _PROMPT
        self.list.setSelectionMode(CardList.SelectionMode.ExtendedSelection)
        self.list.picked.connect(self._show_visit)
        self.filters.changed.connect(self._refilter)
        self.dismiss_button.clicked.connect(self.dismiss)
        self.export_button.clicked.connect(self.export)
        self.undo_button.clicked.connect(self.undo.undo)
        if bar := self.list.verticalScrollBar():
            bar.valueChanged.connect(lambda value: self._list_more(0 < value == bar.maximum()))
        self._arrange()

    def open_log(self, path: Path) -> None:
        if path != self.path:
            self.path, self._visits = path, {}
            self.undo.clear()
            self.filters.offer((), ())
            self.list.show_cards([])
            self.list.empty = "Reading the log…"
            self.put_down()
        self._refilter()

    def put_down(self) -> None:
        """Let go of the video."""
        self.transport.player, self.view.chosen, self.view.title = None, None, ""
        self.view.status, self._still = _PROMPT, Moment()
        self.details.clear()
        self.background.run(self._projector.close)

    def refresh(self) -> None:
        if self.path and monotonic() > self._reload_at and not self.background.pending:
            self._reload()
        if player := self.transport.player:
            self.view.status = player_status(player)
        self.view.present(player.moment if player else self._still)
        if marks := monotonic() > self._marks_at:
            self._marks_at = monotonic() + 0.2
            self.dismiss_button.setEnabled(bool(self._chosen_visits()))
            self.undo_button.setEnabled(self.undo.canUndo())
            self.export_button.setEnabled(bool(self._visits))
        self.transport.refresh(marks)

    def dismiss(self) -> None:
        """Dismiss the chosen visits; or among the dismissed, restore them."""
        if not (people := self._chosen_visits()) or not self.path:
            return
        dismiss, restore = (partial(self._write, deed, self.path, people) for deed in (review.dismiss, review.restore))
        what = f"visit #{people[0]}" if len(people) == 1 else counted(len(people), "visit")
        if self.filters.chosen.kind == "dismissed":
            self.undo.push(Undoable(f"restore {what}", restore, dismiss))
            self.said.emit(f"Restored {what}.")
        else:
            self.undo.push(Undoable(f"dismiss {what}", dismiss, restore))
            self.said.emit(f"Dismissed {what}. Ctrl+Z takes it back.")
        # On to the next card, so that a run of false visits takes one key each.
        row = min(row for row, card in enumerate(self.list.cards) if card.person in people)
        self.list.show_cards([card for card in self.list.cards if card.person not in people])
        if self.list.cards:
            self.list.choose(min(row, len(self.list.cards) - 1))
        else:
            self.put_down()

    def export(self) -> None:
        if not self.path:
            return
        dialog = QFileDialog(self, "Export these visits", "visits", ";;".join(FORMATS))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("csv")
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(FORMATS[kind]))
        dialog.fileSelected.connect(lambda name: self.export_to(Path(name)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def export_to(self, target: Path) -> None:
        if self.path:
            self.said.emit(f"Writing {target.name}…")
            work = partial(review.export, self.path, self.filters.chosen, target)
            self.background.run(work, lambda _: self.said.emit(f"Exported to {target.name}."))

    def _arrange(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.filters)
        top.addStretch()
        top.addWidget(self.export_button)
        actions = QHBoxLayout()
        actions.addWidget(self.summary, 1)
        actions.addWidget(self.undo_button)
        actions.addWidget(self.dismiss_button)
        self.summary.setMinimumWidth(40)
        self.dismiss_button.setToolTip("Take the chosen visits out of every count, or put them back (Delete)")
        self.details.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 8)
        self.details.setContentsMargins(10, 4, 4, 0)
        left, right = QVBoxLayout(visits := QWidget()), QVBoxLayout(video := QWidget())
        left.addWidget(self.list)
        left.addLayout(actions)
        right.setSpacing(0)
        right.addWidget(self.view, 1)
        for widget in Legend(), self.transport, self.details:
            right.addWidget(widget)
        for layout, half in (left, visits), (right, video):
            layout.setContentsMargins(0, 0, 0, 0)
            self.splitter.addWidget(half)
        self.splitter.setChildrenCollapsible(False)
        self.reset_layout()
        column = QVBoxLayout(self)
        column.addLayout(top)
        column.addWidget(self.splitter, 1)

    def reset_layout(self) -> None:
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([2 * self.list.card_width + 30, 660])

    def _refilter(self) -> None:
        self._limit = PAGE
        self.dismiss_button.setText("Restore" if self.filters.chosen.kind == "dismissed" else "Dismiss")
        self._reload()

    def _chosen_visits(self) -> list[int]:
        return [person for person in self.list.chosen if person > 0]

    def _list_more(self, at_end: bool) -> None:
        if at_end and self._limit < self._count and len(self._visits) == self._limit:
            self._limit += PAGE
            self._reload()

    def _reload(self) -> None:
        if self.path:
            known = {card.person: card for card in self.list.cards}
            work = partial(_read, self.path, self.filters.chosen, self._limit, known)
            self.background.run(work, partial(self._take, self.path, monotonic()), self._refuse)

    def _take(self, path: Path, began: float, read: tuple[review.Listing, list[Card]]) -> None:
        self._reload_at = monotonic() + max(RELOAD_SECONDS, 10 * (monotonic() - began))
        listing, cards = read
        if path != self.path:
            return
        self._visits = {card.person: visit for card, visit in zip(cards, listing.visits, strict=True)}
        self._count, noun = listing.matching, "span" if self.filters.chosen.kind == "motion" else "visit"
        self.filters.offer(listing.sources, listing.zones)
        self.list.empty = f"No {noun} matches."
        self.list.show_cards(cards)
        shown = f", the latest {len(cards):,} listed" if len(cards) < listing.matching else ""
        self.summary.setText(f"{path.name}: {counted(listing.matching, noun)}{shown}")

    def _refuse(self, error: BaseException) -> None:
        self._reload_at, self._visits, self.list.empty = monotonic() + RELOAD_SECONDS, {}, cause(error)
        self.list.show_cards([])
        self.summary.clear()

    def _write(self, deed: Callable[[Path, list[int]], None], path: Path, people: list[int]) -> None:
        self.background.run(partial(deed, path, people))
        self._reload()

    def _show_visit(self, person: int) -> None:
        if not self.path or not (visit := self._visits.get(person)):
            return
        if player := self.transport.player:
            player.pause()
        card = next(card for card in self.list.cards if card.person == person)
        zones = "".join(f" · {seconds:.1f} s in {zone}" for zone, seconds in visit["zones"].items())
        lines = card.description.splitlines()
        self.details.setText(f"{lines[0]}\n{lines[1]}{zones}\n{lines[-1]}")
        self.view.chosen, self.view.status, self._still = person, Status("Opening…", blocking=True), Moment()
        self.background.run(
            partial(self._projector.show, self.path, visit), partial(self._play, person), partial(self._show_face, card)
        )

    def _play(self, person: int, player: Player) -> None:
        if person == self.view.chosen:
            self.transport.player = player

    def _show_face(self, card: Card, error: BaseException) -> None:
        """With no video, the face is all that there is to see."""
        if card.person == self.view.chosen:
            self.transport.player = None
            face = cv2.imdecode(np.frombuffer(card.face, np.uint8), cv2.IMREAD_COLOR) if card.face else None
            if face is not None:
                side = max(face.shape)
                framed = cv2.copyMakeBorder(face, side // 4, side // 4, side, side, cv2.BORDER_CONSTANT)
                self._still = Moment(Frame(0, 0.0, lambda _colour: framed))
            self.view.status = Status("No video", cause(error), blocking=face is None)


def _read(path: Path, chosen: review.Filter, limit: int, known: dict[int, Card]) -> tuple[review.Listing, list[Card]]:
    listing, cards = review.list_visits(path, chosen, limit), []
    for visit in listing.visits:
        when = f"{local(visit['first_seen']):%Y-%m-%d %H:%M:%S}"
        if not visit["person"]:
            key = -1 - abs(hash((visit["source"], visit["first_seen"])))
            cards.append(Card(key, when, visit["source"], visit["dwell"]))
            continue
        old, face = known.get(visit["person"]), b""
        if old and old.face and visit["picture"] and visit["state"] != "open":
            face = old.face
        elif visit["picture"]:
            with suppress(OSError):  # retention has just deleted it
                face = Path(visit["picture"]).read_bytes()
        figures = visit["dwell"], visit["detections"], visit["detection_rate"], visit["cascades"]
        cards.append(Card(visit["person"], when, visit["source"], *figures, face))
    return listing, cards
