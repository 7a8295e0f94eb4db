"""`surveil scan`: recordings into the log, as fast as they can be read."""

import logging
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, get_args

import click

from surveil.cli.moments import moment
from surveil.cli.options import db_option, detector_options
from surveil.cli.progress import progress, span
from surveil.config import Config
from surveil.errors import SettingsError, SurveilError
from surveil.scanning.clock import Clock

if TYPE_CHECKING:
    from surveil.scanning.job import Tally
    from surveil.scanning.workers import Workers

log = logging.getLogger(__name__)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@db_option
@click.option("--name", metavar="NAME", help="The camera's name in the log. [default: from the folder and file names]")
@click.option("--start", callback=moment, metavar="TIME", help="When the first file begins; the others follow it.")
@click.option(
    "--clock", type=click.Choice(get_args(Clock)), help="What tells a file's time. [default: the first that can]"
)
@click.option("--fps", type=click.FloatRange(1, 1000), metavar="N", help="Frames a second to look at. [default: 10]")
@click.option("--counts-only", is_flag=True, help="Store no picture of anyone.")
@click.option("--scheduler", metavar="ADDRESS", help="Send the work to a Dask cluster: tcp://host:8786.")
@detector_options
def scan(
    paths: tuple[str, ...],
    db: Path | None,
    name: str | None,
    start: float | None,
    clock: Clock | None,
    fps: float | None,
    counts_only: bool,
    scheduler: str | None,
    config: Config,
) -> int:
    """Work through videos, or folders of them, into the log, on all cores.

    The log can be read meanwhile. A scan that was stopped goes on where it was, and nothing is added twice. A file
    that cannot be read is reported, the rest go on, and the exit status is 1.
    """
    from surveil.scanning.job import Job  # --help should not wait for the detector

    if start and clock:
        raise SettingsError("--start and --clock exclude each other")
    if db:
        config = config.override("log", {"db": db})
    if counts_only:
        config = config.override("log", {"counts_only": True, "clips": False})
    if fps:
        config = config.override("recordings", {"fps": fps})
    given: dict[str, Any] = {"name": name, "start": start and datetime.fromtimestamp(start).astimezone()}
    job, began = Job(config, paths, clock, **{key: value for key, value in given.items() if value}), monotonic()
    try:
        with progress() as show, _workers(config, scheduler) as workers:
            job.run(workers, show)
    except KeyboardInterrupt:
        _summarise(job.tally, config, monotonic() - began)
        raise SurveilError("interrupted; the same command goes on from here") from None
    _summarise(job.tally, config, monotonic() - began)
    return 1 if job.tally.failed else 0


def _workers(config: Config, scheduler: str | None) -> "Workers":
    from surveil.detection.settings import cores
    from surveil.scanning.workers import Inline, Pool
    from surveil.session import load_detector

    detector = load_detector(config)  # a bad model is refused before any work is handed out
    if scheduler:
        try:
            from surveil.scanning.cluster import Cluster
        except ModuleNotFoundError:
            raise SettingsError("--scheduler needs a package that is not installed: pip install distributed") from None
        return Cluster(scheduler)
    detector.warm_up()  # or on a first run every worker would compile the kernels
    size = config.detector.threads or cores()
    return Pool(size) if size > 1 else Inline(detector)


def _summarise(tally: "Tally", config: Config, seconds: float) -> None:
    parts = []
    if tally.files:
        speed = f"{tally.seconds / seconds:.1f} times real time"
        parts.append(f"{tally.visits} visit(s) in {span(tally.seconds)} of {tally.files} file(s), at {speed}")
    if tally.known:
        parts.append(f"{tally.known} file(s) were in the log already")
    if tally.recounted:
        parts.append(f"new lines or zones were counted for {tally.recounted} stored visit(s)")
    if parts and tally.failed:
        parts.append(f"{len(tally.failed)} could not be read, or only in part")
    if parts:
        log.info("%s: %s", config.log.db, "; ".join(parts))
