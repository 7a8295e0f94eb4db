"""The page that shows the sources, with the panels of the chosen one."""

from functools import partial
from math import ceil
from time import monotonic
from typing import NamedTuple

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QPalette, QUndoStack
from PyQt6.QtWidgets import QGridLayout, QSplitter, QTabWidget, QVBoxLayout, QWidget

from surveil.gui.background import Background
from surveil.gui.charts import CountsPanel
from surveil.gui.editor import Editor
from surveil.gui.legend import Legend
from surveil.gui.overlays import Overlays
from surveil.gui.people import PeoplePanel
from surveil.gui.states import feed_status, opening_status
from surveil.gui.timing import TimingPanel
from surveil.gui.transport import Transport
from surveil.gui.tuning import TuningPanel
from surveil.gui.undo import Undoable
from surveil.gui.video_view import BACKDROP, VideoView
from surveil.monitor.settings import Layout
from surveil.viewing.drawing import shapes_of
from surveil.viewing.moments import Moment
from surveil.viewing.running import Feed, Viewing

PANEL_SECONDS = 0.12  # between refreshes of a panel; they take turns, so that no frame waits for them all


class Tile(NamedTuple):
    feed: Feed
    view: VideoView
    editor: Editor


class WatchPage(QSplitter):
    """`tile` is the chosen one. `changed`: the settings were. `drawn`: a new shape is complete."""

    changed = pyqtSignal()
    drawn = pyqtSignal()
    failed = pyqtSignal(BaseException)

    def __init__(self, overlays: Overlays, renderer: Background) -> None:
        super().__init__()
        self.viewing: Viewing | None = None
        self.tiles: list[Tile] = []
        self.tile: Tile | None = None
        self.compiling = self.enlarged = False
        self.undo = QUndoStack(self)
        self.placeholder, self.legend, self.transport = VideoView(overlays, renderer), Legend(), Transport()
        self.people, self.tuning = PeoplePanel(overlays), TuningPanel()
        self.counts, self.timing = CountsPanel(), TimingPanel()
        self.side, self.bottom, self.rows = QTabWidget(), QTabWidget(), QSplitter(Qt.Orientation.Vertical)
        self._overlays, self._renderer = overlays, renderer
        self._tool, self._columns, self._turn, self._due = "", 0, 0, 0.0
        self._videos = QWidget()
        self._grid = QGridLayout(self._videos)
        self.tuning.changed.connect(self._tune)
        self.people.list.picked.connect(self._go_to)
        self._arrange()

    def show_viewing(self, viewing: Viewing | None) -> None:
        for tile in self.tiles:
            tile.view.hide()
            # After the renderer has delivered whatever it still owes the view.
            self._renderer.run(lambda: None, lambda _, view=tile.view: view.deleteLater())  # type: ignore[misc]
        self.viewing, self.tiles, self.tile, self.enlarged = viewing, [], None, False
        self.undo.clear()
        self._columns = 0
        if viewing:
            self.tuning.load(viewing.config.detector)

    def set_tool(self, tool: str) -> None:
        self._tool = tool
        for tile in self.tiles:
            tile.editor.set_tool(tool)

    def choose_next(self) -> None:
        if self.tile:
            self._choose(self.tiles[(self.tile.feed.number + 1) % len(self.tiles)])

    def finish_outlines(self) -> None:
        for tile in self.tiles:
            tile.editor.finish()

    def rename_shape(self) -> None:
        if self.tile:
            self.tile.editor.rename()

    def enlarge(self) -> None:
        """Show the chosen source alone, or all of them again."""
        self.enlarged, self._columns = not self.enlarged, 0

    def refresh(self) -> None:
        if not (viewing := self.viewing):
            return
        for feed in viewing.feeds[len(self.tiles) :]:
            self._add_tile(viewing, feed)
        self._lay_out()
        if not self.tiles:
            self.placeholder.status = opening_status(viewing)
            self.placeholder.present(self.placeholder.moment)
        several = len(self.tiles) > 1
        for tile in self.tiles:
            feed, view, moment = tile.feed, tile.view, tile.feed.moment
            view.status, view.framed = feed_status(viewing, feed, self.compiling), several and tile is self.tile
            view.title = _title(feed, moment, several)
            view.smallest_face = self.tuning.min_face.value() if self.tuning.isVisible() else 0.0
            if view.isVisible():
                view.present(moment)
        chosen = self.tile.feed if self.tile else None
        self.transport.player = chosen.player if chosen else None
        self.transport.setVisible(viewing.replaying and chosen is not None)
        if monotonic() < self._due:
            self.transport.refresh(marks=False)
            return
        self._due, self._turn = monotonic() + PANEL_SECONDS, (self._turn + 1) % 4
        self.transport.refresh(marks=self._turn == 1)
        for panel in (self.counts, self.timing) if self._turn == 3 else () if self._turn == 1 else (self.people,):
            if panel.isVisible():
                panel.refresh(chosen)
        self.tuning.effect.setText(
            "A change analyses the recording again, and the new counts replace those in the log, except a scan's."
            if viewing.replaying
            else "A change applies from the next frame. Visits and counts go on."
        )

    def _arrange(self) -> None:
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self._videos.setAutoFillBackground(True)
        self._videos.setPalette(QPalette(BACKDROP.lighter(180)))
        column = QVBoxLayout(picture := QWidget())
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._videos, 1)
        column.addWidget(self.legend)
        column.addWidget(self.transport)
        self.side.addTab(self.people, "People")
        self.side.addTab(self.tuning, "Settings")
        self.bottom.addTab(self.counts, "Counts")
        self.bottom.addTab(self.timing, "Timing")
        for tabs in self.side, self.bottom:
            tabs.setDocumentMode(True)
        self.rows.addWidget(picture)
        self.rows.addWidget(self.bottom)
        self.addWidget(self.rows)
        self.addWidget(self.side)
        for splitter in self, self.rows:
            splitter.setChildrenCollapsible(False)
        self.reset_layout()

    def reset_layout(self) -> None:
        self.setStretchFactor(0, 1)
        self.setSizes([1000, self.people.list.card_width + 20])
        self.rows.setStretchFactor(0, 4)
        self.rows.setStretchFactor(1, 1)
        self.rows.setSizes([480, 160])

    def _add_tile(self, viewing: Viewing, feed: Feed) -> None:
        view = VideoView(self._overlays, self._renderer)
        tile = Tile(feed, view, Editor(view))
        tile.editor.load(shapes_of(viewing.layout(feed)))
        tile.editor.set_tool(self._tool)
        tile.editor.edited.connect(partial(self._edit, viewing, tile))
        tile.editor.refused.connect(self.failed)
        tile.editor.drawn.connect(self.drawn)
        view.pressed.connect(partial(self._choose, tile))
        view.double_clicked.connect(self.enlarge)
        self.tiles.append(tile)
        self.tile, self._columns = self.tile or tile, 0

    def _choose(self, tile: Tile) -> None:
        if tile is not self.tile:
            self.tile, self._columns, self._due = tile, 0, 0.0

    def _lay_out(self) -> None:
        """In the number of columns that gives the largest pictures."""
        views = [tile.view for tile in self.tiles if tile is self.tile or not self.enlarged] or [self.placeholder]
        width, height = self._videos.width(), self._videos.height()
        columns = max(range(1, len(views) + 1), key=lambda n: min(width / n, height / ceil(len(views) / n) * 16 / 9))
        if columns == self._columns:
            return
        self._columns = columns
        for view in (self.placeholder, *(tile.view for tile in self.tiles)):
            self._grid.removeWidget(view)
            if view not in views:
                view.hide()
        for place, view in enumerate(views):
            self._grid.addWidget(view, *divmod(place, columns))
            view.show()

    def _edit(self, viewing: Viewing, tile: Tile, layout: Layout, deed: str) -> None:
        def apply(layout: Layout) -> None:
            viewing.redraw(tile.feed, layout)
            tile.editor.load(shapes_of(layout))
            self.changed.emit()

        self.undo.push(Undoable(deed, partial(apply, layout), partial(apply, viewing.layout(tile.feed))))

    def _tune(self, changes: dict[str, object]) -> None:
        if self.viewing:
            self.viewing.tune(**changes)
            self.changed.emit()

    def _go_to(self, person: int) -> None:
        if self.tile:
            self.tile.view.chosen = person
            starts = [mark.start for mark in self.tile.feed.history.marks() if mark.person == person]
            if starts and (player := self.tile.feed.player):
                player.seek(starts[0])


def _title(feed: Feed, moment: Moment, with_counts: bool) -> str:
    name = feed.name if "://" in feed.name else feed.name.replace("\\", "/").rstrip("/").rpartition("/")[2]
    if with_counts and moment.frame and moment.counts:
        return f"{name} · {moment.counts.in_view} in view, {moment.counts.total} in all"
    return name
