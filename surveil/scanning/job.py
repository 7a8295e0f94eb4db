"""One scan: find the files, see what the log lacks of them, and have that done."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from surveil.cascade.storage import shipped_models
from surveil.config import Config
from surveil.credentials import redact
from surveil.errors import InputError, SettingsError, SurveilError
from surveil.images import find_files
from surveil.log.footage import begins_as, digest
from surveil.log.report import local
from surveil.log.schema import files_folder
from surveil.log.settings import LogSettings
from surveil.log.store import Store
from surveil.monitor.settings import Layout, SourceSettings
from surveil.monitor.sources import VIDEO_SUFFIXES
from surveil.scanning.clock import ORIGINS, Clock, Start, camera_name, find_start
from surveil.scanning.ledger import Ledger
from surveil.scanning.overlaps import trim_overlaps
from surveil.scanning.recordings import Recording, Survey, absolute, printable, survey
from surveil.scanning.units import Unit, lead_seconds, plan, reels
from surveil.scanning.work import Order, model_digest
from surveil.scanning.workers import Workers

log = logging.getLogger(__name__)

Progress = Callable[[str, float, float], None]
"""Is told the stage ("listing" in files, or "scanning" in seconds of footage), how much is done, and of how much."""


@dataclass
class Tally:
    """files, seconds, visits: what this scan added. known: files that were in the log. failed: those with a fault."""

    files: int = 0
    seconds: float = 0.0
    visits: int = 0
    known: int = 0
    recounted: int = 0
    failed: set[str] = field(default_factory=set)


class _File(NamedTuple):
    """`before` is what the log knows of it."""

    path: Path
    settings: SourceSettings
    size: int
    digest: str
    before: Recording | None

    @property
    def new_footage(self) -> bool:
        before = self.before
        return before is None or before.size != self.size or bool(before.remaining())


class Job:
    """Each of `paths` is a video, a folder of them, or a source in the settings. `given` overrides `name` or `start`.

    `tally` is true also after an interruption.
    """

    def __init__(self, config: Config, paths: Sequence[str], clock: Clock | None = None, **given: Any) -> None:
        if config.log.db is None:
            raise SettingsError("the settings name no log; give --db")
        self._config, self._db, self._clock = config, config.log.db, clock
        self.tally = Tally()
        self._listed = {absolute(source.address): source for source in config.choose_sources()}
        self._paths = [
            (path, SourceSettings.parse(self._settings_of(path, source).model_dump() | given))
            for source in config.choose_sources(paths)
            for path in self._videos(source.address)
        ]
        self._layouts: dict[int, Layout] = {}
        self._wanted: dict[int, Path] = {}

    def run(self, workers: Workers, progress: Progress = lambda *_: None) -> Tally:
        if not self._paths:
            return self.tally
        try:
            with closing(Store(self._db)) as store, closing(Ledger(store, self._config)) as ledger:
                units = self._prepare(ledger, workers, progress)
                self._scan(units, ledger, workers, progress)
        except sqlite3.Error as error:
            raise SurveilError(f"{self._db}: {error}; what was written is kept, so scan again to go on") from None
        return self.tally

    def _fail(self, name: str, cause: object) -> None:
        """Each file is reported once."""
        if name not in self.tally.failed:
            log.error("surveil: %s", cause if str(cause).startswith(name) else f"{name}: {cause}")
        self.tally.failed.add(name)

    def _videos(self, address: str) -> list[Path]:
        path, name = Path(address), redact(printable(address))
        if path.is_dir():
            own = files_folder(self._db)  # the log's clips are no recordings
            found = [
                absolute(video) for video in find_files(path, VIDEO_SUFFIXES) if own not in video.resolve().parents
            ]
            if not found:
                self._fail(name, "the folder holds no videos")
            return found
        if path.is_file():
            return [absolute(path)]
        live = "://" in address or path.exists()
        self._fail(
            name, "not a file; `surveil run` watches cameras and streams" if live else "No such file or directory"
        )
        return []

    def _settings_of(self, path: Path, asked: SourceSettings) -> SourceSettings:
        """Those of the listed file or folder that it is in. A folder's `start` holds only if all of it is scanned."""
        for place in path, *path.parents:
            if source := self._listed.get(place):
                whole = place.is_relative_to(absolute(asked.address))
                return source if whole else source.model_copy(update={"start": None})
        return asked

    def _identify(self, known: list[Recording]) -> Iterator[_File]:
        by_digest, by_address = {r.digest: r for r in known}, {r.address: r for r in known}
        met: dict[str, Path] = {}
        for path, settings in self._paths:
            try:
                if not (size := path.stat().st_size):
                    raise InputError("the file is empty")
                content = digest(path, size)
                before = by_digest.get(content)
                same = by_address.get(printable(path))
                if not before and same and begins_as(path, same.size, same.digest):
                    before = same
            except (OSError, InputError) as error:
                self._fail(printable(path), getattr(error, "strerror", error))
                continue
            if content not in met:
                yield _File(met.setdefault(content, path), settings, size, content, before)
            elif not met[content].samefile(path):
                log.info("%s: left out, as it is a copy of %s", printable(path), printable(met[content]))

    def _prepare(self, ledger: Ledger, workers: Workers, progress: Progress) -> list[Unit]:
        """Enter the files in the log, and plan what remains of them."""
        config, known = self._config, ledger.recordings()
        chunk, lead = config.recordings.chunk_seconds, lead_seconds(config.tracker)
        files = list(self._identify(known))
        surveys = workers.map(partial(survey, chunk=chunk, lead=lead), [f.path for f in files if f.new_footage])
        next_id = max((recording.id for recording in known), default=0) + 1
        reached: dict[tuple[datetime | None, str], float] = {}  # where a given start has got to, for each camera
        entered = []
        for number, file in enumerate(files):
            progress("listing", number, len(files))
            found = next(surveys) if file.new_footage else None
            source = file.settings.name or printable(camera_name(file.path))
            key, given = (file.settings.start, source), None
            if file.settings.start:
                given = Start(reached.get(key, file.settings.start.timestamp()), "start")
            try:
                if isinstance(found, InputError):
                    raise found
                recording = self._describe(file, found, next_id, source, given)
            except (InputError, OSError) as error:
                shifted = "; the times of the files after it leave out its length" if given else ""
                self._fail(printable(file.path), f"{getattr(error, 'strerror', error)}{shifted}")
                continue
            if given:
                reached[key] = given.epoch + recording.duration
            if not file.before:
                known.append(recording)
                next_id += 1
            entered.append(recording)
            self._layouts[recording.id] = Layout(
                zones=file.settings.zones, lines=file.settings.lines, masks=file.settings.masks
            )
            if recording.remaining():
                self._wanted[recording.id] = file.path
            else:
                self.tally.known += 1
        known = [recording for recording in known if recording.done or recording.id in self._wanted]
        trim_overlaps(known, self._wanted)
        ledger.enter(entered)
        self.tally.recounted = sum(ledger.recount(recording, self._layouts[recording.id]) for recording in entered)
        wanted = (reel for reel in reels(known, config.tracker) if any(s.recording.id in self._wanted for s in reel))
        ordered = sorted(wanted, key=lambda reel: (reel[0].start, reel[0].recording.id))
        return [unit for reel in ordered for unit in plan(reel, self._wanted, chunk, lead)]

    def _describe(self, file: _File, found: Survey | None, number: int, source: str, given: Start | None) -> Recording:
        """A file keeps the source and the time under which a part of it is in the log."""
        name, recording = printable(file.path), file.before
        if recording and (recording.done or not found):
            if (given and abs(given.epoch - recording.epoch) > 1) or file.settings.name not in (None, recording.source):
                log.warning(
                    "%s: it is in the log as %s from %s, and stays so; use another --db to scan it afresh",
                    name,
                    recording.source,
                    _clock(recording.epoch),
                )
            if Path(recording.address).exists():
                name = recording.address
        else:
            assert found
            start = given or find_start(file.path, found.tags, found.duration, self._clock)
            recording = recording or Recording(number, source, name, 0, "", 0.0, "", 0.0, found.width, found.height)
            recording.source, (recording.epoch, recording.clock) = source, start
            recording.shared = []
        recording.address, recording.size, recording.digest = name, file.size, file.digest
        if found:
            recording.duration, recording.keyframes = found.duration, found.keyframes
            done = sum(stop - start for start, stop in recording.done)
            said = f"{recording.source} from {_clock(recording.epoch)}, by {ORIGINS[recording.clock]}"
            log.info("%s: %s%s", name, said, f"; {done:.0f} s of it are in the log already" if done else "")
            for loss in found.losses:
                log.warning("%s: %s", name, loss)
        return recording

    def _scan(self, units: list[Unit], ledger: Ledger, workers: Workers, progress: Progress) -> None:
        config, tally, total = self._config, self.tally, sum(unit.seconds for unit in units)
        # Of the settings, only these may leave this process: the others hold passwords.
        shared = {key: getattr(config, key) for key in ("detector", "tracker", "recordings")}
        told, model = (
            Config(**shared, log=LogSettings(counts_only=config.log.counts_only)),
            model_digest(config.detector.model),
        )
        if config.detector.model not in shipped_models():  # a worker has a working directory of its own
            told = told.override("detector", {"model": str(absolute(config.detector.model))})
        orders = (Order(u.before, u.own, u.after, told, self._layouts[u.recording.id], model) for u in units)
        passed, scanned = 0.0, set()
        workers.on_wait = lambda seconds: progress("scanning", min(max(seconds, passed), total), total)
        for unit, findings in zip(units, workers.scan(orders), strict=True):
            passed, name = passed + unit.seconds, unit.recording.address
            if isinstance(findings, InputError):
                self._fail(name, findings)
                continue
            ledger.write(unit, findings, self._layouts[unit.recording.id])
            if findings.damaged:
                log.warning(
                    "%s: %d damaged packet(s) or frame(s) between %.0f and %.0f s",
                    name,
                    findings.damaged,
                    *unit.own[1:3],
                )
            scanned.add(unit.recording.id)
            tally.files, tally.seconds, tally.visits = len(scanned), tally.seconds + unit.seconds, ledger.added
            workers.on_wait(0.0)


def _clock(timestamp: float) -> str:
    return f"{local(timestamp):%Y-%m-%d %H:%M:%S %Z}"
