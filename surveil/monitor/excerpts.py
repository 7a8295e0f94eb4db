"""A stretch of a video file, with the times that reading it from the start would give, in constant memory."""

from array import array
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import av
import numpy as np

from surveil.errors import InputError
from surveil.frames import Frame
from surveil.monitor.seeking import REORDER, Entry, PacketReader
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.video import Timeline

SLACK = 5e-5  # seconds; the same frame's time may be reached by different sums


class Keyframe(NamedTuple):
    """Where decoding can begin. `stamp` is its own timestamp, in seconds."""

    time: float
    stamp: float | None
    entry: Entry


class Excerpt(PacketReader):
    """Reads a file once, by any one of its methods.

    keyframe: the latest that `contents` has passed. damaged: the packets and frames that `between` has found so.
    """

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(path, name, CaptureSettings())
        self.path = path
        self.keyframe: Keyframe | None = None
        self.damaged = 0

    @property
    def tags(self) -> dict[str, str]:
        """The file's metadata, over the video stream's, with keys in lower case."""
        return {key.lower(): text for key, text in (self._stream.metadata | self._container.metadata).items()}

    def pixel_aspect(self, width: int) -> Fraction | None:
        """A pixel's width over its height in the upright picture, which is `width` wide."""
        if not (stored := self._stream.sample_aspect_ratio):
            return None
        aspect = Fraction(stored.numerator, stored.denominator)  # PyAV's type for it depends on its version
        return aspect if width == self._stream.codec_context.width else 1 / aspect

    def first_stamp(self) -> float:
        """The timestamp, in seconds, of the frame whose time is 0."""
        return next((stamp or 0.0 for _, stamp, _ in self.catalogue()), 0.0)

    def sound_tracks(self) -> dict[int, av.AudioStream]:
        """Those that can be decoded, by their place among the file's."""
        tracks = enumerate(self._container.streams.audio)
        return {number: track for number, track in tracks if track.codec_context and track.codec_context.sample_rate}

    def sound(self, track: int) -> Iterator[av.Packet]:
        """A sound track's packets, if the file has such a track."""
        if stream := self.sound_tracks().get(track):
            self._stream = stream  # type: ignore[assignment]  # damage is passed over as it is in video
            yield from (packet for packet in self._packets() if packet is not None)

    def checksums(self) -> tuple[np.ndarray, int]:
        """One for each packet; and how many of the first are not shown, being there only for others to refer to."""
        sums, hidden = array("I"), 0
        for packet in self._packets():
            if packet is not None:
                sums.append(crc32(memoryview(packet)))
                hidden += packet.is_discard and len(sums) - hidden < 2 * REORDER
        return np.array(sums), hidden

    def contents(self) -> Iterator[float]:
        """Each frame's time. A file with timestamps is not decoded for it."""
        timeline = Timeline(self.step)
        for index, (_, stamp, entry) in enumerate(self.catalogue()):
            time = timeline.place(stamp)
            if entry and index:
                self.keyframe = Keyframe(time, stamp, entry._replace(frame=index))
            yield time

    def between(self, start: float, stop: float, keyframe: Keyframe | None = None) -> Iterator[Frame]:
        """The frames from `start` up to `stop`. A `keyframe` at or before `start` saves looking for one."""
        keyframe = keyframe or _keyframe_before(self.path, self.name, start)
        for frame, damaged in self._frames_from(keyframe):
            if frame.time >= stop - SLACK:
                return
            if frame.time >= start - SLACK:
                self.damaged += damaged
                yield frame

    def _frames_from(self, keyframe: Keyframe | None) -> Iterator[tuple[Frame, int]]:
        packets = self.numbered(keyframe.entry if keyframe else None)
        if packets is None:  # the container cannot find it, and has lost its place in trying
            assert keyframe
            self._container.close()
            super().__init__(self.path, self.name, CaptureSettings())
            packets = islice(self.numbered() or (), keyframe.entry.packet, None)
        timeline, unit = Timeline(self.step), float(self._stream.time_base or 0)
        offset, index, counted = None if keyframe else 0.0, 0, 0
        for _, packet in packets:
            for picture in self._decode(packet):
                ticks = picture.dts if self.by_dts else picture.pts
                stamp = None if ticks is None else ticks * unit
                if offset is None:
                    assert keyframe
                    late = 0.0 if stamp is None or keyframe.stamp is None else stamp - keyframe.stamp
                    if -1 < late < -SLACK:  # it refers to pictures before the keyframe
                        continue
                    late = max(late, 0.0)
                    offset, index = keyframe.time + late, keyframe.entry.frame + round(late / self.step)
                damaged, counted = self._bad_packets - counted + picture.is_corrupt, self._bad_packets
                yield Frame(index, offset + timeline.place(stamp), self.pixels(picture)), damaged
                index += 1
        if not index:
            raise InputError(f"{self.name}: no frame could be decoded")


def _keyframe_before(path: Path, name: str, time: float) -> Keyframe | None:
    keyframe = None
    if time > 0:
        with Excerpt(path, name) as reader:
            for passed in reader.contents():
                if passed > time:
                    break
                keyframe = reader.keyframe
    return keyframe
