"""`surveil report`: the log as a table, JSON, CSV or HTML."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, get_args

import click

from surveil.cli.moments import moment
from surveil.cli.options import config_option, db_option
from surveil.config import Config
from surveil.errors import SettingsError
from surveil.log import formats
from surveil.log.report import Interval, Report
from surveil.log.schema import create_private


def _format_option(name: str, meaning: str) -> Any:
    help_text = f"{meaning}, to standard output or to FILE."
    return click.option(f"--{name}", is_flag=False, flag_value="-", metavar="[FILE]", help=help_text)


@click.command()
@db_option
@click.option("--from", "start", callback=moment, metavar="TIME", help="Local: 2026-03-14, '2026-03-14 09:30', today.")
@click.option("--to", "stop", callback=moment, metavar="TIME", help="The same; a bare day is included.")
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only this source; may be repeated.")
@click.option("--by", type=click.Choice(get_args(Interval)), help="[default: hour for up to 3 days, otherwise day]")
@click.option("--visits", is_flag=True, help="List the visits in place of the counts.")
@click.option("--motion", is_flag=True, help="List the spans of motion with no face in place of the counts.")
@_format_option("json", "Everything as one object")
@_format_option("csv", "The visits, or with --by the counts")
@_format_option("html", "One page with charts and faces")
@config_option
def report(
    db: Path | None,
    start: float | None,
    stop: float | None,
    sources: tuple[str, ...],
    by: Interval | None,
    visits: bool,
    motion: bool,
    config: Config,
    **targets: str | None,
) -> None:
    """Read the log: visits, counts by hour or day, and uptime. It may be read while a run is writing it.

    Lines and zones in --config that are new, or have moved, are counted from the stored tracks.
    """
    chosen = {kind: target for kind, target in targets.items() if target is not None}
    if list(chosen.values()).count("-") > 1:
        raise SettingsError("only one of --json, --csv and --html can go to standard output")
    if motion and "csv" in chosen:
        raise SettingsError("--motion has no CSV; --json lists the spans")
    if not (db := db or config.log.db):
        raise SettingsError("the settings name no log; give --db")
    with Report(db, start, stop, sources) as found:
        if any(layout.lines or layout.zones for layout in (config, *config.sources)):
            from surveil.monitor.recount import overlay_counts  # most reports need not wait for it

            found.prepare(partial(overlay_counts, layout_of=config.layout_of))
        interval: Interval = by or ("hour" if found.stop - found.start <= 3 * 86400 else "day")
        for kind, target in chosen.items():
            with _output(target) as file:
                if kind == "csv":
                    formats.write_csv(found, None if visits else by, file)
                else:
                    (formats.write_json if kind == "json" else formats.write_html)(found, interval, file)
        if visits and not chosen:
            formats.write_visits(found, sys.stdout)
        if motion and not chosen:
            formats.write_motion(found, sys.stdout)
        if not (chosen or visits or motion):
            formats.write_text(found, interval, sys.stdout)


@contextmanager
def _output(target: str) -> Iterator[IO[str]]:
    if target == "-":
        yield sys.stdout
        return
    if Path(target).is_file():
        with Path(target).open("rb") as old:
            if old.read(15) == b"SQLite format 3":
                raise SettingsError(f"{target} is a database, and the report would overwrite it; name a log with --db")
    with open(target, "w", encoding="utf-8", opener=create_private) as file:
        yield file
