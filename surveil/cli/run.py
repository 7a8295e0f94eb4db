"""`surveil run`: the pipeline, with or without the window."""

import logging
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from surveil.cli import uncollected
from surveil.cli.options import SETTINGS_FILE, Command, db_option, detector_options
from surveil.config import Config
from surveil.errors import SettingsError
from surveil.gui.display import has_display

if TYPE_CHECKING:
    from surveil.session import Sink

log = logging.getLogger(__name__)


def output_options(command: Command) -> Command:
    """Add --headless and --jsonl."""
    jsonl = click.option("--jsonl", metavar="FILE", help="Also write a JSON line for each frame; - is standard output.")
    return click.option("--headless", is_flag=True, help="Open no window.")(jsonl(command))


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@output_options
@db_option
@click.option("--no-log", is_flag=True, help="Keep no log.")
@click.option("--counts-only", is_flag=True, help="Store no picture of anyone.")
@detector_options
def run(
    sources: tuple[str, ...],
    headless: bool,
    jsonl: str | None,
    db: Path | None,
    no_log: bool,
    counts_only: bool,
    config: Config,
) -> int:
    """Watch cameras, streams, videos or folders of frames: detect, track, count and log.

    A SOURCE is a camera index, a device, an RTSP or HTTP URL, a video, a folder, or the name of a source in the
    settings. With none, those in the settings are watched, or the window offers some. Ctrl-C ends the run cleanly.
    """
    if db and no_log:
        raise SettingsError("--db and --no-log exclude each other")
    if db or no_log:
        config = config.override("log", {"db": db})
    if counts_only:
        config = config.override("log", {"counts_only": True, "clips": False})
    return run_session(config, sources, wants_window(headless), jsonl)


def wants_window(headless: bool) -> bool:
    windowed = not headless and has_display()
    if not (windowed or headless):
        log.info("No window can be opened here, so this runs headless.")
    return windowed


def run_session(
    config: Config, sources: Sequence[str], windowed: bool, jsonl: str | None, scratch: bool = False
) -> int:
    """Run to the end, or until told to stop, and return the exit status. `scratch` sources will not outlast it."""
    with uncollected():
        from surveil.session import Session  # --help should not wait for this

    if jsonl and Path(jsonl).exists():
        kept = [config.log.db, *(Path(source.address) for source in config.choose_sources(sources))]
        if any(path and path.exists() and path.samefile(jsonl) for path in kept):
            raise SettingsError(f"--jsonl would overwrite {jsonl}")
    if windowed:
        return _run_window(config, sources, jsonl, scratch)
    with closing(Session(config, sources)) as session, _stopping_on_signals(session.stop):
        session.sinks += _outputs(config, jsonl)
        deque(session.results(every_frame=bool(jsonl)), maxlen=0)  # holds on to none
    return 1 if session.failures else 0


def _run_window(config: Config, sources: Sequence[str], jsonl: str | None, scratch: bool) -> int:
    from surveil.gui.application import show
    from surveil.monitor.sources import open_source

    if len(chosen := config.choose_sources(sources)) == 1:  # a slip in the command is best told where it was typed
        open_source(chosen[0].address, config.capture)
    settings_file = click.get_current_context().meta.get(SETTINGS_FILE)
    with ExitStack() as stack:
        sinks = [stack.enter_context(closing(sink)) for sink in _outputs(config, jsonl, scratch)]
        return 0 if show(config, sources, sinks, _stopping_on_signals, settings_file, scratch) else 1


def _outputs(config: Config, jsonl: str | None, quiet: bool = False) -> "list[Sink]":
    from surveil.log.jsonl import JsonLines
    from surveil.log.summary import Summary

    if config.log.db and not quiet:
        log.info("Logging to %s, %s face pictures.", config.log.db, "without" if config.log.counts_only else "with")
    return [JsonLines(jsonl), Summary()] if jsonl else [Summary()]


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal stops cleanly; a second of its kind ends the process at once."""

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
