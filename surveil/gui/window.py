"""The window: three pages, and a timer that shows the latest that the threads behind them have produced."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QUndoGroup
from PyQt6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from surveil.config import Config, load_config
from surveil.gui.background import Background
from surveil.gui.banner import Banner, Messages
from surveil.gui.editor import HINTS
from surveil.gui.look import Look
from surveil.gui.memory import Memory
from surveil.gui.menus import TOOLS, Menus
from surveil.gui.opening import Opener, dropped
from surveil.gui.overlays import Overlays
from surveil.gui.review_page import ReviewPage
from surveil.gui.saver import Saver
from surveil.gui.start_page import StartPage
from surveil.gui.text import cause, label
from surveil.gui.theme import application_icon
from surveil.gui.transport import Transport
from surveil.gui.watch_page import WatchPage
from surveil.monitor.monitor import Scanner
from surveil.session import Sink, load_detector
from surveil.viewing.running import Viewing

log = logging.getLogger(__name__)

TICK = 10  # milliseconds


class Window(QMainWindow):
    """sinks and load: see `Viewing`. After the window has closed, `finish` waits for what it had started."""

    def __init__(
        self,
        config: Config,
        memory: Memory,
        sinks: Sequence[Sink] = (),
        load: Callable[[Config], Scanner] = load_detector,
    ) -> None:
        super().__init__()
        self.config, self.memory, self.tool = config, memory, ""
        self.viewing: Viewing | None = None
        self.overlays, self.undo, self.banner = Overlays(), QUndoGroup(self), Banner()
        self.background, self._renderer = Background(self), Background(self)
        self.start, self.watch = StartPage(self.background), WatchPage(self.overlays, self._renderer)
        self.review = ReviewPage(self.overlays, self._renderer, config.capture)
        self.pages: dict[str, QWidget] = {"sources": self.start, "watch": self.watch, "review": self.review}
        self.opener, self.saver = Opener(self), Saver(self, self.background, self._current_settings)
        self.look = Look(self)
        self.menus = Menus(self)
        self.hint, self.log_note = label(), label(quiet=True)
        self._new_viewing = partial(Viewing, sinks=sinks, load=load)
        self._last: Viewing | None = None
        self._reported: BaseException | None = None
        self._stack, self._messages, self._leaving = QStackedWidget(), Messages(), False
        logging.getLogger("surveil").addHandler(self._messages)
        self._arrange()
        self._connect()
        self.look.recall()
        self._use(config)
        self.turn_to(self.start)
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._refresh)  # it also lets Python see signals
        self._timer.start(TICK)

    @property
    def page(self) -> QWidget | None:
        return self._stack.currentWidget()

    @property
    def transport(self) -> Transport:
        return (self.review if self.page is self.review else self.watch).transport

    def open_sources(self, addresses: Sequence[str], add: bool = False) -> None:
        """With no address, those in the settings. To `add` keeps the sources that are open."""
        if add and self.viewing and not self.saver.scratch:
            self.viewing.add(addresses, self.config)
            self.turn_to(self.watch)
        else:
            self.saver.before(partial(self._watch, addresses))
        for source in self.config.choose_sources(addresses) if addresses else ():
            self.memory.remember(source.address)

    def open_log(self, path: Path) -> None:
        self.review.open_log(path)
        self.turn_to(self.review)

    def open_settings(self, path: Path) -> None:
        def use(config: Config) -> None:
            self._set_viewing(None)
            self._use(config)
            self.saver.path, self.saver.scratch = path, False
            self._watch(()) if config.sources else self.turn_to(self.start)

        self.background.run(partial(load_config, path), lambda config: self.saver.before(partial(use, config)))

    def start_again(self) -> None:
        if self.viewing:
            self.viewing.restart()

    def close_sources(self) -> None:
        self.saver.before(lambda: (self._set_viewing(None), self.turn_to(self.start)))  # type: ignore[func-returns-value]

    def turn_to(self, page: QWidget) -> None:
        if page is not self.page and self.transport.player:
            self.transport.player.pause()
        self._stack.setCurrentWidget(page)
        self.menus[next(name for name, other in self.pages.items() if other is page)].setChecked(True)
        self.undo.setActiveStack(self.review.undo if page is self.review else self.watch.undo)
        self.set_tool("")
        if page is self.start:
            self.start.offer(self.memory.recent, self.viewing is not None and not self.saver.scratch)
        elif page is self.review and (path := self.review.path or self.config.log.db) and path.exists():
            self.review.open_log(path)
        (self.review.list if page is self.review else page).setFocus()

    def set_tool(self, tool: str) -> None:
        self.tool = tool
        self.watch.set_tool(tool)
        self.hint.setText(HINTS.get(tool, ""))
        for name in TOOLS:
            self.menus[name].setChecked(name == tool)
        if tool:
            self.look.set_overlay("shapes", True)

    def cancel(self) -> None:
        self.set_tool("") if self.tool else self.toggle_full_screen()

    def delete(self) -> None:
        if self.page is self.review:
            self.review.dismiss()
        elif self.watch.tile:
            self.watch.tile.editor.delete()

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def report(self, error: BaseException) -> None:
        self.banner.say(cause(error))

    def leave(self) -> None:
        """Close without asking."""
        self._leaving = True
        self.close()

    def finish(self) -> bool:
        """Wait until the log is closed. True if no source had failed."""
        self._timer.stop()
        logging.getLogger("surveil").removeHandler(self._messages)
        self.review.put_down()
        if last := self._last:
            last.close()
        for background in self.background, self._renderer, self.review.background:
            background.finish()
        if last:
            last.join()
            self._log_error(last)
        return not (last and (last.error or last.failures))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event
        if not self._leaving:
            self.saver.before(self._leave_soon)
        event.setAccepted(self._leaving)
        if self._leaving:
            self.look.memorise()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and dropped(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:  # later, so that the program that gave the files does not wait for a question of ours
            QTimer.singleShot(0, partial(self.opener.take, dropped(event.mimeData())))

    def _leave_soon(self) -> None:
        self._leaving = True
        QTimer.singleShot(0, self.close)

    def _use(self, config: Config) -> None:
        self.config, db = config, config.log.db
        kept = "counts only" if config.log.counts_only else "with face pictures"
        kept += ", in a temporary folder" if db and db.is_relative_to(gettempdir()) else ""
        self.log_note.setText(f"Log: {db.name}, {kept}" if db else "No log is kept")
        self.start.note.setText(f"Visits are logged to {db.name}, {kept}." if db else "No log is kept.")

    def _current_settings(self) -> Config:
        self.watch.tuning.flush()
        return self.viewing.config if self.viewing else self.config

    def _watch(self, addresses: Sequence[str]) -> None:
        self._set_viewing(None)
        self.saver.scratch &= self._last is None
        self._set_viewing(self._new_viewing(self.config, addresses, after=self._last))
        self.turn_to(self.watch)

    def _keep_saved(self, used: Config) -> None:
        """What was saved also serves a source that is opened again."""
        addresses = {source.address for source in used.sources}
        others = (source for source in self.config.sources if source.address not in addresses)
        self.config = used.model_copy(update={"sources": (*others, *used.sources)})

    def _set_viewing(self, viewing: Viewing | None) -> None:
        if self.viewing:
            self.viewing.close()
            if not self.isWindowModified():
                self._keep_saved(self.viewing.config)
        self.viewing, self._last = viewing, viewing or self._last
        self.watch.show_viewing(viewing)
        self.banner.clear()
        self.setWindowModified(False)

    def _refresh(self) -> None:
        while self._messages.warnings:
            self.banner.say(self._messages.warnings.popleft())
        if self.viewing:
            self._log_error(self.viewing)
            self._messages.compiling &= all(feed.history.state == "connecting" for feed in self.viewing.feeds)
        self.watch.compiling = self._messages.compiling
        if self.page is self.watch:
            self.watch.refresh()
        elif self.page is self.review:
            self.review.refresh()
        self.menus.refresh()

    def _log_error(self, viewing: Viewing) -> None:
        if (error := viewing.error) and error is not self._reported:
            self._reported = error
            log.error("surveil: %s", cause(error))

    def _arrange(self) -> None:
        for page in self.pages.values():
            self._stack.addWidget(page)
        column = QVBoxLayout(centre := QWidget())
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.banner)
        column.addWidget(self._stack, 1)
        self.setCentralWidget(centre)
        self.hint.setMinimumWidth(1)
        self.hint.setIndent(6)
        if bar := self.statusBar():
            bar.addWidget(self.hint, 1)
            bar.addPermanentWidget(self.log_note)
        self.setWindowTitle("surveil[*]")
        self.setWindowIcon(application_icon())
        self.setAcceptDrops(True)

    def _connect(self) -> None:
        self.opener.sources.connect(
            lambda addresses: self.open_sources(addresses, self.page is self.start and self.start.adding.isChecked())
        )
        self.opener.log.connect(self.open_log)
        self.opener.settings.connect(self.open_settings)
        self.start.chosen.connect(self.opener.reopen)
        for name, button in self.start.buttons.items():
            button.clicked.connect(self.menus[name].trigger)
        self.watch.tuning.save.clicked.connect(self.menus["save"].trigger)
        self.watch.changed.connect(lambda: self.setWindowModified(True))
        self.watch.drawn.connect(lambda: self.set_tool("edit"))
        self.saver.warned.connect(self.banner.say)
        for speaker in self.saver, self.review:
            speaker.said.connect(self.hint.setText)
        for part in self.background, self._renderer, self.review.background, self.watch:
            part.failed.connect(self.report)
        for stack in self.watch.undo, self.review.undo:
            self.undo.addStack(stack)
