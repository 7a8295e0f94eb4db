"""Any frame of a recording, exactly as reading it from the start would give it.

A container's own seeking is only a hint: it lands early or late, and some have no timestamps at all. So a thread lists
the packets once, and each goes to the decoder with its number as its timestamp. Whatever comes out says what it is.
"""

import heapq
import threading
from abc import ABC, abstractmethod
from array import array
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator, MutableSequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av

from surveil.detection.settings import cores
from surveil.errors import InputError
from surveil.frames import Frame
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import Pictures, Source, Video
from surveil.monitor.video import Timeline, VideoReader

REORDER = 32  # packets by which decoding and showing may differ in order
KEPT_PIXELS = 12_000_000  # of decoded frames, so that stepping back seldom seeks
THREADS = 4  # at most, of the decoder; each holds frames of its own
WHOLE = 6  # frames before the wanted one that are all decoded; earlier ones only if others refer to them
_BY_BYTE = {"mpegts", "mpeg", "h264", "hevc", "mpegvideo", "m4v"}
_LEFT_OUT = -1


class Reel(ABC):
    """times: of each frame; the list grows until it is `complete`. length: in seconds, as far as it is known.

    Any thread may read these and call `interrupt`. One thread calls the rest.
    """

    def __init__(self) -> None:
        self.times: MutableSequence[float] = array("d")
        self.complete = False
        self.length = 0.0
        self._interrupted = False

    def locate(self, time: float) -> int:
        """The frame that is showing at a time."""
        return max(0, bisect_right(self.times, time + 1e-5) - 1)

    @abstractmethod
    def frame(self, index: int) -> Frame | None:
        """None if it cannot be decoded."""

    def interrupt(self) -> None:
        """Make `frame` give up, now and from now on."""
        self._interrupted = True

    def close(self) -> None:
        self.interrupt()


class PictureReel(Reel):
    def __init__(self, source: Pictures) -> None:
        super().__init__()
        self._source = source
        self.times = [index / source.fps for index in range(len(source.paths))]
        self.complete, self.length = True, self.times[-1]

    def frame(self, index: int) -> Frame | None:
        try:
            return self._source.frame(index)
        except InputError:
            return None


class Entry(NamedTuple):
    """A keyframe: its frame's index, its packet's number, and what finds and identifies that packet."""

    frame: int
    packet: int
    position: int | None
    size: int
    stamp: int | None


class PacketReader(VideoReader):
    """A file's numbered packets."""

    def numbered(self, entry: Entry | None = None) -> Iterator[tuple[int, av.Packet | None]] | None:
        """From the present place, or from a keyframe; None if the container cannot find that."""
        if entry is None:
            return enumerate(self._packets())
        if entry.position is None:
            return None
        second = round(1 / (self._stream.time_base or 1))
        by_byte = self._container.format.name in _BY_BYTE or entry.stamp is None
        for early in 0, 1, 10:
            try:
                if by_byte:
                    self._container.seek(max(0, entry.position - early * 65536), unsupported_byte_offset=True)
                else:
                    self._container.seek((entry.stamp or 0) - early * second, stream=self._stream)
            except av.FFmpegError:
                continue
            self._stream.codec_context.flush_buffers()
            for packet in (packets := self._packets()):
                if packet is None or (packet.pos or 0) > entry.position:
                    break
                if (packet.pos, packet.size) == (entry.position, entry.size):
                    return enumerate(chain([packet], packets), entry.packet)
        return None

    def use_all_cores(self) -> None:
        codec = self._stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", min(cores(), THREADS)

    def decode(self, number: int, packet: av.Packet | None, needed: bool = True) -> list[av.VideoFrame]:
        """The pictures that are ready; the `pts` of each is its packet's number."""
        codec = self._stream.codec_context
        if packet is not None:
            packet.pts = number
        if codec.name == "h264":  # in other codecs, a picture that is marked as unused may still be used
            codec.skip_frame = "DEFAULT" if needed else "NONREF"
        return self._decode(packet)

    def catalogue(self) -> Iterator[tuple[int, float | None, Entry | None]]:
        """For each frame in order: its packet's number, its timestamp in seconds, and its entry if it is a keyframe."""
        packets = enumerate(self._packets())
        head = list(islice(packets, 2 * REORDER))
        unit = float(self._stream.time_base or 0)
        self.stamped = not self.by_dts and all(packet is None or packet.pts is not None for _, packet in head)
        waiting: list[tuple[int, int, Entry | None]] = []
        facts: dict[int, tuple[int | None, Entry | None]] = {}
        began, first, latest = False, 0, 0
        for number, packet in chain(head, packets):
            stamp = entry = None
            if packet is not None:
                stamp = packet.pts
                if packet.is_keyframe:
                    entry = Entry(0, number, packet.pos, packet.size, packet.dts if stamp is None else stamp)
            if not (self.stamped and began):  # only the decoder knows the order, or which frame is the first
                facts[number] = stamp, entry
                for picture in self.decode(number, packet):
                    own, key = facts.get(picture.pts or 0, (None, None))
                    if not self.stamped:
                        own = picture.dts if self.by_dts else own
                        facts.pop((picture.pts or 0) - 10 * REORDER, None)
                        yield picture.pts or 0, None if own is None else own * unit, key
                    elif not began:
                        began, first = True, own or 0
                        waiting = [row for row in waiting if row[0] >= first]
                        heapq.heapify(waiting)
            if not self.stamped:
                continue
            stamp = latest + round(self.step / unit) if stamp is None else stamp
            restarted = began and (latest - stamp) * unit > max(1.0, REORDER / 2 * self.step)
            while began and waiting and (packet is None or restarted or len(waiting) > REORDER):
                own, owner, key = heapq.heappop(waiting)
                if own >= first:
                    yield owner, own * unit, key
            first, latest = min(first, stamp) if restarted else first, stamp
            if packet is not None and not packet.is_discard:
                heapq.heappush(waiting, (stamp, number, entry))


class VideoReel(Reel):
    def __init__(self, path: Path, name: str) -> None:
        super().__init__()
        self._path, self._name = path, name
        self._numbers = array("i")  # each frame's packet
        self._indices = array("i")  # each packet's frame
        self._entries: list[Entry] = []
        self._kept: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._lost: set[int] = set()
        self._reader: PacketReader | None = None
        self._feed: Iterator[tuple[int, av.Packet | None]] = iter(())
        self._begun = self._passed = _LEFT_OUT  # the frame at which the decoder began, and the last that it gave
        self._skipped: set[int] = set()
        self._stamped = False
        lister = PacketReader(path, name, CaptureSettings())  # not kept, since its decoder holds frames
        self.length = lister.duration or 0.0
        self._thread = threading.Thread(target=self._list, args=[lister], name="seek index", daemon=True)
        self._thread.start()

    def frame(self, index: int) -> Frame | None:
        number = self._numbers[index]
        if number not in self._kept and index not in self._lost:
            nearest = bisect_right(self._entries, index, key=lambda entry: entry.frame) - 1
            keyframe = self._entries[nearest].frame if nearest >= 0 else 0
            if self._reader and keyframe - WHOLE <= self._passed < index and number not in self._skipped:
                self._decode_to(index)
            for place in range(nearest, max(nearest - 3, -2), -1):  # some keyframes give a picture only gradually
                if number in self._kept or self._interrupted:
                    break
                self._start_at(self._entries[place] if place > 0 else None)
                self._decode_to(index)
            if number not in self._kept:
                self._lost.add(index)
        if self._reader and number in self._kept:
            return Frame(index, self.times[index], self._reader.pixels(self._kept[number]))
        return None

    def close(self) -> None:
        super().close()
        self._thread.join()
        if self._reader:
            self._reader.close()

    def _list(self, lister: PacketReader) -> None:
        timeline = Timeline(lister.step)
        try:
            with lister:
                for index, (number, stamp, entry) in enumerate(lister.catalogue()):
                    if self._interrupted:
                        break
                    self._stamped = lister.stamped
                    if entry:
                        self._entries.append(entry._replace(frame=index))
                    self._numbers.append(number)
                    while len(self._indices) <= number:
                        self._indices.append(_LEFT_OUT)
                    self._indices[number] = index
                    self.times.append(time := timeline.place(stamp))  # last: it tells others that the rest is there
                    if time > self.length:
                        self.length = time
        finally:
            self.length = self.times[-1] if self.times else 0.0
            self.complete = True

    def _index_of(self, number: int) -> int:
        return self._indices[number] if 0 <= number < len(self._indices) else _LEFT_OUT

    def _start_at(self, entry: Entry | None) -> None:
        self._begun = entry.frame if entry else 0
        self._passed = self._begun - 1
        self._skipped.clear()
        self._kept.clear()
        feed = (self._reader or self._reopen()).numbered(entry) if entry else None
        # Reading from the start always works, and is quick when nothing is decoded.
        self._feed = feed or islice(self._reopen().numbered() or (), entry.packet if entry else 0, None)

    def _reopen(self) -> PacketReader:
        if self._reader:
            self._reader.close()
        self._reader, self._feed = None, iter(())
        self._reader = PacketReader(self._path, self._name, CaptureSettings())
        if self._stamped:  # the others are mostly recorders' exports, whose damage threads would spread
            self._reader.use_all_cores()
        return self._reader

    def _decode_to(self, index: int) -> None:
        assert self._reader
        for number, packet in self._feed:
            needed = not 0 <= self._index_of(number) < index - WHOLE
            if not needed:
                self._skipped.add(number)
            for picture in self._reader.decode(number, packet, needed):
                self._keep(picture, index)
            if self._passed >= index or self._interrupted:
                break

    def _keep(self, picture: av.VideoFrame, wanted: int) -> None:
        """A decoder may give many pictures at once: those from the `wanted` one on are all kept."""
        number = picture.pts or 0
        index = self._index_of(number)
        if 0 <= index < self._begun:  # it refers to pictures before the keyframe
            return
        self._passed = max(self._passed, index)
        self._kept[number] = picture
        self._kept.move_to_end(number)
        room = min(max(WHOLE, KEPT_PIXELS // (picture.width * picture.height)), 100)
        while len(self._kept) > room and self._index_of(next(iter(self._kept))) < wanted:
            self._kept.popitem(last=False)


def can_seek(source: Source) -> bool:
    """Is it a recording on this machine?"""
    return isinstance(source, Pictures) or (isinstance(source, Video) and source.path is not None)


def open_reel(source: Source) -> Reel:
    """For a source that `can_seek`. Raises `InputError`."""
    if isinstance(source, Pictures):
        return PictureReel(source)
    assert isinstance(source, Video) and source.path
    return VideoReel(source.path, source.label)
