"""One exported video, from its footage to its file."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from surveil.config import Config
from surveil.export import painting
from surveil.export.analysis import Analysis
from surveil.export.encoding import encode
from surveil.export.footage import Cut, frames, length
from surveil.export.paths import Paths
from surveil.log.report import local
from surveil.monitor.monitor import Scanner
from surveil.monitor.settings import Layout
from surveil.session import load_detector

log = logging.getLogger(__name__)


def export_video(
    cuts: Sequence[Cut],
    out: Path,
    config: Config,
    blur: bool = False,
    layout: Layout | None = None,
    visits: Paths | None = None,
    detector: Scanner | None = None,
    progress: Callable[[str, float, float], None] = lambda *_: None,
) -> int:
    """Gives the number of frames. With a `layout` there are overlays: of the given `visits`, or of those found."""
    total, damaged, analysis = length(cuts), list[str](), None
    if blur or (layout is not None and visits is None):
        analysis = Analysis(cuts, config, detector or load_detector(config), None if visits else layout, blur)

    def pictures() -> Iterator[tuple[float, np.ndarray]]:
        with closing(frames(cuts, damaged=damaged)) as footage:
            for frame in footage:
                picture, time = np.ascontiguousarray(frame.colour()), frame.time
                counts = analysis.advance(time) if analysis else None
                if analysis:
                    painting.blur(picture, analysis.faces.covers(time, config.detector.min_score))
                if layout is not None and (shown := visits or (analysis and analysis.visits)):
                    painting.overlay(picture, shown.labels(time), layout, counts, _clock(cuts[0], time))
                progress("exporting", min(time, total), total)
                yield time, picture

    try:
        count = encode(pictures(), cuts, out)
    finally:
        if analysis:
            analysis.close()
    for fault in damaged:
        log.warning("%s", fault)
    return count


def _clock(cut: Cut, time: float) -> str:
    return "" if cut.epoch is None else f"{local(cut.epoch - cut.shift + time):%Y-%m-%d %H:%M:%S}"
