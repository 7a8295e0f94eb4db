"""The video around visits, copied packet by packet into Matroska, which stays playable if it is cut short."""

from collections import deque
from fractions import Fraction
from typing import NamedTuple
from uuid import uuid4

import av

from surveil.frames import Packet
from surveil.log.files import Files

MAX_SECONDS = 300  # a longer stretch goes on in another clip, so that retention can delete its start
MAX_BUFFER = 64_000_000  # bytes held while waiting for a visit
TICK = Fraction(1, 1000)


class Footage(NamedTuple):
    """A frame's packets, its UTC time, and whether anyone is in view."""

    packets: tuple[Packet, ...]
    utc: float
    busy: bool


class _Clip:
    def __init__(self, files: Files, source: str, first: Packet, utc: float) -> None:
        self._files, self._source, self._origin = files, source, first.time
        self.start = self.stop = utc
        self._name = files.name(utc, f"{uuid4().hex[:8]}.mkv")
        files.record(self._name, source, None, utc, utc, 0)
        self._file = files.create(self._name)
        self._container = av.open(self._file, "w", format="matroska", options={"cluster_time_limit": "1000"})
        self._stream = self._container.add_stream_from_template(first.stream, opaque=True)

    def write(self, packet: Packet, utc: float) -> None:
        if packet.time < self._origin:  # it refers to pictures before the keyframe
            return
        copy = av.Packet(packet.data)
        # Matroska stores only presentation times, and streams often lack the others.
        copy.pts, copy.dts, copy.time_base = round((packet.time - self._origin) / TICK), 0, TICK
        copy.is_keyframe, copy.stream = packet.keyframe, self._stream
        self._container.mux(copy)
        self.stop = utc

    def record(self) -> None:
        self._file.flush()
        self._files.record(self._name, self._source, None, self.start, self.stop, self._file.tell())

    def close(self) -> None:
        with self._file:
            self._container.close()
            self.record()


class Clips:
    """One source's clips. Visits that overlap share one."""

    def __init__(self, files: Files, source: str, margin: float) -> None:
        self._files, self._source, self._margin = files, source, margin
        self._groups: deque[list[tuple[Packet, float]]] = deque()  # each starts with a keyframe
        self._buffered = 0
        self._clip: _Clip | None = None
        self._until = float("-inf")

    def add(self, footage: Footage) -> None:
        if footage.busy:
            self._until = footage.utc + self._margin
        wanted = footage.utc <= self._until
        for packet in footage.packets:
            if self._clip and packet.keyframe and footage.utc - self._clip.start > MAX_SECONDS:
                self.close()
            self._buffer(packet, footage.utc)
            if self._clip:
                self._clip.write(packet, footage.utc)
        if self._clip and not wanted:
            self._end_clip()
        elif wanted and not self._clip and self._groups:
            self._clip = _Clip(self._files, self._source, *self._groups[0][0])
            for group in self._groups:
                for packet, utc in group:
                    self._clip.write(packet, utc)

    def flush(self) -> None:
        if self._clip:
            self._clip.record()

    def close(self) -> None:
        """The video breaks off here."""
        self._groups.clear()
        self._buffered = 0
        self._end_clip()

    def _end_clip(self) -> None:
        clip, self._clip = self._clip, None
        if clip:
            clip.close()

    def _buffer(self, packet: Packet, utc: float) -> None:
        if packet.keyframe:
            self._groups.append([])
        if self._groups:
            self._groups[-1].append((packet, utc))
            self._buffered += len(packet.data)
        # A visit is confirmed a moment after it begins, hence the extra second.
        while self._buffered > MAX_BUFFER or (len(self._groups) > 1 and self._groups[1][0][1] < utc - self._margin - 1):
            self._buffered -= sum(len(old.data) for old, _ in self._groups.popleft())
