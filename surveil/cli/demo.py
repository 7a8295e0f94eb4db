"""`surveil demo`: the real pipeline on a scene that is drawn on the spot."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from surveil.cli.options import detector_options
from surveil.cli.run import output_options, run_session, wants_window
from surveil.config import Config
from surveil.monitor.settings import SourceSettings

log = logging.getLogger(__name__)


@click.command()
@output_options
@click.option("--db", type=click.Path(path_type=Path), metavar="FILE", help="Keep a log, to try `surveil report` on.")
@detector_options
def demo(headless: bool, jsonl: str | None, db: Path | None, config: Config) -> int:
    """Run on a built-in, synthetic scene: in the window, or headless where there is no display.

    Four people pass a counting line, one with a scarf and one with sunglasses. A poster hangs on the wall.
    """
    from surveil import demo as scene

    log.info(scene.CREDIT)
    with TemporaryDirectory(prefix="surveil-") as folder:
        video = Path(folder, "demo.mp4")
        scene.write_video(video)
        source = SourceSettings.parse({"address": str(video), "name": "demo", "masks": [], **scene.LAYOUT})
        if (windowed := wants_window(headless)) and not db:
            db = Path(folder, "demo.db")  # for the review page
        config = config.model_copy(update={"sources": (source,)}).override("log", {"db": db})
        return run_session(config, (), windowed, jsonl, scratch=True)
