"""The whole application without an interface: settings in, results out, and the log written on the way."""

import atexit
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from surveil.config import Config, load_config
from surveil.credentials import redact
from surveil.detection.settings import cores
from surveil.errors import InputError, SettingsError
from surveil.log.recorder import Recorder
from surveil.monitor.capture import Capture
from surveil.monitor.monitor import Monitor, Scanner
from surveil.monitor.pipeline import Lane, Pipeline
from surveil.monitor.settings import SourceSettings
from surveil.monitor.sources import Broken, open_source
from surveil.results import Result


class Sink(Protocol):
    """Receives every result, on the pipeline's thread, and must not keep it waiting."""

    def write(self, result: Result) -> None: ...
    def close(self) -> None: ...


class Session:
    """Checks the sources, loads the detector and opens the log. `results` runs it once; `close` it in any case.

    addresses: the sources, or none for those in `config`. paced: recordings play at their own speed.
    detector: in place of the one that `config` describes.
    `sinks` may be added to before the run. `failures` gains a line for each source that fails.
    """

    def __init__(
        self, config: Config, addresses: Sequence[str] = (), paced: bool = False, detector: Scanner | None = None
    ) -> None:
        self.config = config
        self.failures: list[str] = []
        self.sources: dict[str, SourceSettings] = {}
        captures = self._open_sources(config.choose_sources(addresses), paced)
        detector = detector or load_detector(config)
        self.sinks: list[Sink] = []
        try:
            next_person = self._open_sinks()
        except BaseException:
            self.close()
            raise
        lanes = []
        for name, capture in captures.items():
            labels = name, capture.source.label
            monitor = Monitor(*labels, self.sources[name], config.tracker, config.detector.min_score, next_person)
            lanes.append(Lane(capture, monitor))
        self._addresses, self._monitors = addresses, [lane.monitor for lane in lanes]
        self._changes: deque[tuple[Config, Scanner]] = deque(maxlen=1)
        self._pipeline = Pipeline(lanes, detector, config.detector.threads or cores())

    @property
    def stopping(self) -> bool:
        return self._pipeline.stopping

    def stop(self) -> None:
        """End `results` cleanly. Safe from any thread and from a signal handler."""
        self._pipeline.stop()

    def adjust(self, config: Config, detector: Scanner) -> None:
        """Go on with another detector, and with `config`'s zones, lines and masks. Safe from any thread."""
        self._changes.append((config, detector))

    def results(self, every_frame: bool = True) -> Generator[Result, None, None]:
        """Every source's frames and changes of state, each after the sinks have had it.

        every_frame: see `Pipeline.results`. The log, MQTT and the metrics can do without; clips cannot.
        """
        try:
            with closing(self._pipeline.results(every_frame or self.config.log.clips)) as results:
                for result in results:
                    self._publish(result)
                    yield result
                    del result  # the decoder is faster if it has the picture's memory back
                    if self._changes:
                        self._apply(*self._changes.pop())
        finally:
            with closing(self):
                for result in self._pipeline.finish():
                    self._publish(result)

    def close(self) -> None:
        with ExitStack() as stack:
            while self.sinks:
                stack.callback(self.sinks.pop().close)

    def _apply(self, config: Config, detector: Scanner) -> None:
        self.config, self._pipeline.detector = config, detector
        for monitor, source in zip(self._monitors, config.choose_sources(self._addresses), strict=True):
            self.sources[monitor.name] = source
            monitor.adjust(source, config.detector.min_score)

    def _publish(self, result: Result) -> None:
        if result.state == "failed":
            self.failures.append(result.message)
        for sink in self.sinks:
            sink.write(result)

    def _open_sources(self, chosen: list[SourceSettings], paced: bool) -> dict[str, Capture]:
        if not chosen:
            raise SettingsError("no source: give a camera index, a URL, a video or a folder, or list them in --config")
        captures = {}
        for settings in chosen:
            try:
                source = open_source(settings.address, self.config.capture, self.config.log.clips)
            except InputError as error:
                if len(chosen) == 1:
                    raise
                source = Broken(redact(settings.address), error)
            name = settings.name or source.label
            if name in captures:
                raise SettingsError(f"two sources are named {name!r}")
            self.sources[name] = settings
            captures[name] = Capture(source, name, self.config.capture, settings.start, paced)
        return captures

    def _open_sinks(self) -> Callable[[], int]:
        """Returns what numbers the visits."""
        config = self.config
        try:
            if config.metrics.port:
                from surveil.log.metrics import Metrics

                self.sinks.append(Metrics(config.metrics))
            if config.mqtt.host:
                from surveil.log.mqtt import Publisher

                self.sinks.append(Publisher(config.mqtt))
        except ModuleNotFoundError as error:
            section, package = ("mqtt", "paho-mqtt") if "paho" in str(error) else ("metrics", "prometheus-client")
            raise SettingsError(f"{section}: needs a package that is not installed: pip install {package}") from None
        if config.log.db is None:
            return count(1).__next__
        recorder = Recorder(config.log.db, config.log)
        self.sinks.append(recorder)
        return recorder.next_person


def load_detector(config: Config) -> Scanner:
    """One thread a picture, since the pool gives each worker its own; and the weak faces too, for the tracker."""
    from surveil.detection.detector import Detector

    lowest = min(config.detector.min_score, config.tracker.weak_score)
    return Detector(**config.override("detector", {"threads": 1, "min_score": lowest}).detector.model_dump())


def watch(
    *sources: str | int | Path, config: Config | Path | str | None = None, db: Path | str | None = None, **detector: Any
) -> Generator[Result, None, None]:
    """Run the whole pipeline, and yield a `Result` for each processed frame.

    `config` is a settings file; further keywords, such as `min_face`, override its detector's. A log is written only
    if `db` or the settings name one. If a source fails, the others go on, and `InputError` is raised at the end.
    """
    settings = config if isinstance(config, Config) else load_config(config)
    if db or "db" not in settings.log.model_fields_set:
        settings = settings.override("log", {"db": db})
    session = Session(settings.override("detector", detector), [str(source) for source in sources])
    results = session.results()
    atexit.register(results.close)  # a loop that is left unfinished still closes its visits
    try:
        yield from (result for result in results if result.frame)
    finally:
        atexit.unregister(results.close)
        results.close()
    if session.failures:
        raise InputError("; ".join(session.failures))
