"""Footage that two files share, as two exports from one recorder often do, is scanned once.

Their times only raise the suspicion, since those can be wrong. What settles it is that their packets are the same.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from surveil.errors import InputError
from surveil.monitor.excerpts import Excerpt
from surveil.scanning.recordings import Range, Recording
from surveil.scanning.units import MAX_OVERLAP, ROUNDING

log = logging.getLogger(__name__)

MIN_PACKETS = 10


def trim_overlaps(recordings: Iterable[Recording], wanted: Mapping[int, Path]) -> None:
    """Narrow the `wanted` recordings that are not yet begun to what no other holds."""
    for first, second in _suspects(recordings):
        new = [recording for recording in (second, first) if recording.id in wanted and not recording.done]
        if not new:
            continue
        earlier, later = (wanted.get(recording.id) or Path(recording.address) for recording in (first, second))
        offset = _offset(earlier, later, guess=second.epoch - first.epoch)
        if offset is None:
            if first.end - second.epoch > MAX_OVERLAP:
                log.warning(
                    "%s: its time overlaps that of %s, but not its video; both count", second.address, first.address
                )
            continue
        other, shift, held = (first, -offset, _held(first)) if new[0] is second else (second, offset, second.own())
        new[0].epoch = other.epoch - shift  # which is more exact than a time in whole seconds
        new[0].shared += [(start + shift, stop + shift) for start, stop in held]
        seconds = min(first.duration - offset, second.duration)
        log.info("%s: %.0f s of it are also in %s, and count once", new[0].address, seconds, other.address)


def _held(recording: Recording) -> list[Range]:
    """What is scanned as a part of it, or of the earlier files that it leaves its beginning to."""
    own = recording.own()
    return [(0.0, own[0][1]), *own[1:]] if own else []


def _suspects(recordings: Iterable[Recording]) -> Iterator[tuple[Recording, Recording]]:
    """Each recording with the one of its source that began earlier and ends last, if that is after its start."""
    latest: dict[str, Recording] = {}
    for recording in sorted(recordings, key=lambda recording: (recording.epoch, -recording.duration)):
        other = latest.get(recording.source)
        if other and other.end - recording.epoch > ROUNDING:
            yield other, recording
        if not other or recording.end > other.end:
            latest[recording.source] = recording


def _offset(first: Path, second: Path, guess: float) -> float | None:
    """Where in the first file the second begins, if from there they are the same until one of them ends."""
    try:
        with Excerpt(first, str(first)) as reader:
            (a, hidden_a), step = reader.checksums(), reader.step
        with Excerpt(second, str(second)) as reader:
            b, hidden_b = reader.checksums()
        if len(b) < MIN_PACKETS:
            return None
        # A first packet may have gained a header, and a last one may be cut short.
        starts = (np.flatnonzero(a[1:] == b[1])).tolist()
        for start in sorted(starts, key=lambda start: abs(start * step - guess)):
            count, frame = min(len(a) - start, len(b)), start + hidden_b - hidden_a
            if (
                count >= MIN_PACKETS
                and frame >= 0
                and np.array_equal(a[start + 1 : start + count - 1], b[1 : count - 1])
            ):
                with Excerpt(first, str(first)) as reader:
                    return next(islice(reader.contents(), frame, None), None)
    except InputError:  # one that was scanned before has gone since
        pass
    return None
