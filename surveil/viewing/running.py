"""A session that runs in the background, and whose settings can be changed.

Live sources take a change from the next frame on. Recordings are analysed ahead of their players, once, as `surveil run
--headless` would; a change analyses them again, and the new visits replace the old ones in the log.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from time import monotonic, sleep

from surveil.config import Config
from surveil.errors import InputError
from surveil.frames import Frame
from surveil.log.review import replace_repeats
from surveil.monitor.monitor import Monitor, Scanner
from surveil.monitor.seeking import can_seek
from surveil.monitor.settings import Layout, SourceSettings
from surveil.monitor.sources import Source, open_source
from surveil.results import Result
from surveil.session import Session, Sink, load_detector
from surveil.viewing.history import History, moment_of
from surveil.viewing.moments import Moment
from surveil.viewing.player import Player

SETTLE_SECONDS = 2.0  # between replacements of the visits that earlier analyses logged


@dataclass(eq=False)
class Feed:
    """One source. `number` is its place among the `Viewing`'s sources; only a recording has a `player`."""

    name: str
    number: int
    history: History
    player: Player | None = None

    @property
    def moment(self) -> Moment:
        return self.player.moment if self.player else self.history.latest


class Viewing:
    """Starts at once; every method but `join` returns at once. `feeds` is empty until the sources are open.

    sinks: receive every result, and stay open. after: a viewing that is closed first, since it may hold the log.
    error: what stopped it. failures: a line for each source that has failed.
    """

    def __init__(
        self,
        config: Config,
        addresses: Sequence[str] = (),
        sinks: Sequence[Sink] = (),
        load: Callable[[Config], Scanner] = load_detector,
        after: "Viewing | None" = None,
    ) -> None:
        self.config = config.model_copy(update={"sources": tuple(config.choose_sources(addresses))})
        self.feeds: tuple[Feed, ...] = ()
        self.error: Exception | None = None
        self.failures: list[str] = []
        self.replaying = False
        self._sinks, self._load = sinks, load
        self._session: Session | None = None
        self._lock, self._changed = threading.Lock(), threading.Event()
        self._closed = False
        self._loader = ThreadPoolExecutor(1, "settings")
        self._starts: dict[int, datetime] = {}
        if after:
            after.close()
        self._thread = threading.Thread(target=self._run, args=[after], name="pipeline", daemon=True)
        self._thread.start()

    @property
    def finished(self) -> bool:
        """Has it closed, and let go of the log?"""
        return not self._thread.is_alive()

    def layout(self, feed: Feed) -> SourceSettings:
        return self.config.sources[feed.number]

    def tune(self, **detector: object) -> None:
        """Change settings of the detector. Raises `SettingsError`."""
        self._change(self.config.override("detector", detector))

    def redraw(self, feed: Feed, layout: Layout) -> None:
        sources = list(self.config.sources)
        drawn = {key: getattr(layout, key) for key in Layout.model_fields}
        sources[feed.number] = sources[feed.number].model_copy(update=drawn)
        self._change(self.config.model_copy(update={"sources": tuple(sources)}))

    def add(self, addresses: Sequence[str], known: Config) -> None:
        """Watch more sources, with what `known` says about them. Those that are open begin again."""
        present = {source.address for source in self.config.sources}
        more = [source for source in known.choose_sources(addresses) if source.address not in present]
        if more:
            self.config = self.config.model_copy(update={"sources": (*self.config.sources, *more)})
            self.restart()

    def restart(self) -> None:
        with self._lock:
            self._changed.set()
            if self._session:
                self._session.stop()

    def close(self) -> None:
        self._closed = True
        self.restart()

    def join(self) -> None:
        self._thread.join()

    def _change(self, config: Config) -> None:
        if config == self.config:
            return
        self.config = config
        if self.replaying or self.error or not self._session:
            self.restart()
        else:
            self._loader.submit(self._adjust, self._session, config)

    def _adjust(self, session: Session, config: Config) -> None:
        try:
            if config is self.config:  # otherwise a later change is waiting
                detector = self._load(config)
                detector.warm_up()
                session.adjust(config, detector)
        except Exception as error:
            self.error = error

    def _run(self, after: "Viewing | None") -> None:
        if after:
            after.join()
        try:
            while not self._closed:
                try:
                    self._analyse()
                except Exception as error:
                    self.error = error
                    for feed in self.feeds:
                        feed.history.reach = float("inf")
                self._session = None
                if not self._closed:
                    self._changed.wait()
        finally:
            self._loader.shutdown(cancel_futures=True)
            for feed in self.feeds:
                if feed.player:
                    feed.player.close()
                feed.history.close()

    def _analyse(self) -> None:
        self._changed.clear()
        if self._closed:
            return
        self.error, config = None, self.config
        sources = [self._try_source(settings) for settings in config.sources]
        self.replaying = all(can_seek(source) for source in sources if source)
        detector = self._load(config)
        with closing(Session(self._with_starts(config), paced=not self.replaying, detector=detector)) as session:
            with self._lock:
                if self._changed.is_set():
                    return
                self._session, self.failures = session, session.failures
            self._renew_feeds(list(session.sources), sources)
            recorded = {
                feed.name for feed, source in zip(self.feeds, sources, strict=True) if source and can_seek(source)
            }
            players = [feed.player for feed in self.feeds if feed.player]
            runs, due = set(), monotonic() + SETTLE_SECONDS
            with closing(session.results()) as results:
                for result in results:
                    self._take(result, partial(self._preview, config, detector))
                    if result.frame and result.source in recorded:
                        runs.add((result.source, result.epoch))
                    if monotonic() > due:
                        with suppress(InputError):  # a full or locked log must not stop the counting
                            self._settle(runs)
                        due = monotonic() + SETTLE_SECONDS
                    while any(player.hurried for player in players) and not session.stopping:
                        sleep(0.005)
        self._settle(runs)

    def _take(self, result: Result, preview: Callable[[Feed, Frame], Moment]) -> None:
        feed = next(feed for feed in self.feeds if feed.name == result.source)
        for sink in self._sinks:
            sink.write(result)
        if not self._changed.is_set():  # an end that was asked for is not the source's
            feed.history.write(result)
        if result.frame and feed.player and not feed.player.preview:  # by now the detector is compiled
            feed.player.preview = partial(preview, feed)

    def _settle(self, runs: set[tuple[str, float]]) -> None:
        """Earlier visits go only as this pass reaches them, so that closing half-way loses none."""
        if runs and self.config.log.db:
            replace_repeats(self.config.log.db, runs)

    def _try_source(self, settings: SourceSettings) -> Source | None:
        with suppress(InputError):  # the session says why
            return open_source(settings.address, self.config.capture)
        return None

    def _with_starts(self, config: Config) -> Config:
        """A recording that is analysed again keeps its place on the log's clock."""
        if not self.replaying:
            return config
        sources = (
            source.model_copy(update={"start": source.start or self._starts.setdefault(number, datetime.now(UTC))})
            for number, source in enumerate(config.sources)
        )
        return config.model_copy(update={"sources": tuple(sources)})

    def _renew_feeds(self, names: Sequence[str], sources: Sequence[Source | None]) -> None:
        feeds = [*self.feeds, *(Feed(name, n, History(False)) for n, name in enumerate(names) if n >= len(self.feeds))]
        for feed, source in zip(feeds, sources, strict=True):
            old, feed.history = feed.history, History(self.replaying)
            if (player := feed.player) and (player.error or not (source and self.replaying)):
                feed.player = None
                player.close()
            if feed.player:
                feed.player.preview, feed.player.notes = None, feed.history
            elif source and self.replaying:
                feed.player = Player(source, feed.history)
            old.close()
        self.feeds = tuple(feeds)

    @staticmethod
    def _preview(config: Config, detector: Scanner, feed: Feed, frame: Frame) -> Moment:
        monitor = Monitor(feed.name, "", config.sources[feed.number], config.tracker, config.detector.min_score)
        return moment_of(monitor.step(frame, detector.scan(frame.grey)), {})._replace(counts=None)
