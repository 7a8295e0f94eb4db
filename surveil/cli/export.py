"""`surveil export`: a video with overlays or blurred faces, a clip of one visit, or a contact sheet."""

import logging
import re
from collections.abc import Iterable
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from surveil.cli.moments import timestamp
from surveil.cli.options import db_option, detector_options
from surveil.cli.progress import progress
from surveil.config import Config
from surveil.errors import SettingsError

if TYPE_CHECKING:
    from surveil.export.footage import Cut

log = logging.getLogger(__name__)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="[VIDEO] OUT")
@click.option("--blur", is_flag=True, help="Blur every face.")
@click.option("--overlays/--no-overlays", default=None, help="Draw visits, lines and zones. [default: unless --blur]")
@click.option("--visit", type=click.IntRange(1), metavar="N", help="Only this visit of the log; VIDEO may be left out.")
@click.option("--from", "start", metavar="TIME", help="In VIDEO: seconds, or 1:02:30. In the log: as for report.")
@click.option("--to", "stop", metavar="TIME", help="The same.")
@click.option("--source", "sources", multiple=True, metavar="NAME", help="For a contact sheet of the log: only this.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists. An input is never replaced.")
@db_option
@detector_options
def export(
    paths: tuple[Path, ...],
    blur: bool,
    overlays: bool | None,
    visit: int | None,
    start: str | None,
    stop: str | None,
    sources: tuple[str, ...],
    force: bool,
    db: Path | None,
    config: Config,
) -> None:
    """Write a video with overlays, or with faces blurred, keeping its timestamps and sound.

    OUT is an .mp4, .mov or .mkv; or a .jpg or .png for a contact sheet of the visits in VIDEO, or without one, of those
    in the log.
    """
    from surveil.export import encoding, sheet  # --help should not wait for these
    from surveil.export.logged import read_visit
    from surveil.export.video import export_video
    from surveil.log.report import Report
    from surveil.scanning.recordings import printable
    from surveil.session import load_detector

    if len(paths) > 2:
        raise SettingsError("give one VIDEO and OUT")
    video, out, db = paths[0] if len(paths) == 2 else None, paths[-1], db or config.log.db
    is_sheet = out.suffix.lower() in sheet.SUFFIXES
    refusals = {
        "OUT must end in .mp4, .mov or .mkv, or for a contact sheet in .jpg or .png": not is_sheet
        and out.suffix.lower() not in encoding.FORMATS,
        "a contact sheet shows every visit's face, so --blur and --visit do not apply": is_sheet and (blur or visit),
        "give VIDEO and OUT, or --visit and OUT": not (video or visit or is_sheet),
        "--visit excludes --from and --to; log.clip_margin sets what comes before and after": visit and (start or stop),
        "--source is for a contact sheet of the log": sources and (video or not is_sheet),
        "the settings name no log; give --db": not db and (visit or not video),
    }
    if refusal := next((text for text, applies in refusals.items() if applies), None):
        raise SettingsError(refusal)
    logged = read_visit(db, visit, config.log.clip_margin, video) if visit and db else None
    _check_target(out, [video, db, *(cut.path for cut in (logged.cuts if logged else ()))], force)
    overlays = not blur if overlays is None else overlays
    with progress() as show:
        if logged:
            layout = config.layout_of(logged.source, logged.address) if overlays else None
            made = f"{export_video(logged.cuts, out, config, blur, layout, logged.paths, progress=show)} frames"
        elif video:
            [source] = config.choose_sources([str(video)])
            cut = _cut(video, start, stop, source.start.timestamp() if source.start else None)
            if is_sheet:
                cards = sheet.cards_from_video(cut, config, source, load_detector(config), show)
                sheet.write_sheet(cards, printable(video.name), out)
                made = f"{len(cards)} visit(s)"
            else:
                made = f"{export_video([cut], out, config, blur, source if overlays else None, progress=show)} frames"
        else:
            assert db
            with Report(db, timestamp(start), timestamp(stop, end=True), sources) as report:
                sheet.write_sheet(cards := sheet.cards_from_log(report), ", ".join(report.sources), out)
            made = f"{len(cards)} visit(s)"
    log.info("%s: %s%s", out, made, ". A face that was not found is not blurred: watch it before you share it" * blur)


def _check_target(out: Path, inputs: Iterable[Path | None], force: bool) -> None:
    if out.exists():
        if any(path and path.exists() and path.samefile(out) for path in inputs):
            raise SettingsError(f"{out} is an input, and is never overwritten")
        if not out.is_file():
            raise SettingsError(f"{out} is not a file")
        if not force:
            raise SettingsError(f"{out} exists; --force replaces it")


def _cut(video: Path, start: str | None, stop: str | None, epoch: float | None) -> "Cut":
    from surveil.export.footage import Cut
    from surveil.scanning.clock import find_start

    begins, ends = _position(start or "0"), _position(stop) if stop else inf
    if begins >= ends:
        raise SettingsError("the range ends before it begins")
    if video.exists() and not video.is_file():
        raise SettingsError(f"{video} is not a video file")
    with Cut(video).open() as reader:
        found = find_start(video, reader.tags, reader.duration or 0.0)
    return Cut(video, begins, ends, -begins, epoch or (None if found.origin == "modified" else found.epoch))


def _position(text: str) -> float:
    if not re.fullmatch(r"(\d{1,4}:){0,2}\d{1,9}(\.\d*)?", text):
        raise SettingsError(f"{text!r} is not a position in the video, such as 90, 1:30 or 1:02:30.5")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))
