"""The sound of the exported footage: copied where every player can play it, and otherwise made AAC."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av

from surveil.export.footage import Cut
from surveil.monitor.video import Timeline

COPIED = {"aac", "mp3", "mp3float", "ac3", "eac3"}
RATE = 48000
PRIMING = 0.1  # seconds before the first picture that are kept, since a decoder needs them


class Sound:
    """One sound track, by its place among a file's. Make it before anything is written to `output`."""

    def __init__(self, output: Any, cuts: Sequence[Cut], track: int, template: Any) -> None:
        self._output, self._track = output, track
        self._copy = len(cuts) == 1 and template.codec_context.name in COPIED
        if self._copy:
            self._stream = output.add_stream_from_template(template, opaque=True)
        else:
            self._stream = output.add_stream(
                "aac", RATE, layout="mono" if template.codec_context.channels == 1 else "stereo"
            )
        self._steps = self._write(cuts)
        self._reached = float("-inf")

    def advance(self, time: float) -> None:
        """Write up to a time in the export."""
        while self._reached < time:
            self._reached = next(self._steps, float("inf"))

    def close(self) -> None:
        self._steps.close()

    def _write(self, cuts: Sequence[Cut]) -> Generator[float, None, None]:
        written = -RATE  # samples
        for cut in cuts:
            resampler = None if self._copy else av.AudioResampler("fltp", self._stream.codec_context.layout, RATE)
            for time, packet in self._packets(cut):
                yield time
                if resampler is None:
                    packet.pts = packet.dts = round(time / (packet.time_base or 1))
                    packet.stream = self._stream
                    self._output.mux(packet)
                    continue
                due = round(time * RATE)
                with suppress(av.InvalidDataError, ValueError):  # damage leaves a gap
                    for frame in (piece for heard in packet.decode() for piece in resampler.resample(heard)):
                        written = due if due - written > RATE // 10 else written
                        if written - due < RATE // 10:  # or the files overlap
                            frame.pts, frame.time_base = written, Fraction(1, RATE)
                            written += frame.samples
                            self._output.mux(self._stream.encode(frame))
                        due += frame.samples
        if not self._copy:
            self._output.mux(self._stream.encode())

    def _packets(self, cut: Cut) -> Iterator[tuple[float, Any]]:
        with cut.open() as reader:
            origin = reader.first_stamp()
        with cut.open() as reader:
            timeline, first, last = Timeline(0.02), None, float("-inf")
            for packet in reader.sound(self._track):
                stamp = None if packet.pts is None else float(packet.pts * (packet.time_base or 1))
                timeline.step = float((packet.duration or 0) * (packet.time_base or 0)) or timeline.step
                first = (origin if stamp is None else stamp) if first is None else first
                position = first - origin + timeline.place(stamp)
                if position >= cut.stop:
                    return
                if position >= cut.start - (0 if cut.start else PRIMING) and position - last > 1e-3:
                    last = position
                    yield position + cut.shift, packet
