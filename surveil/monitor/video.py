"""Decoding a video file or a stream with PyAV."""

import io
import logging
from collections.abc import Iterator
from errno import EIO
from pathlib import Path
from time import monotonic, perf_counter, thread_time
from typing import Any, Self

import av

from surveil.errors import InputError
from surveil.frames import Frame, Packet, Pixels
from surveil.images import check_size
from surveil.monitor.decoded import Converters, Decoded
from surveil.monitor.settings import CaptureSettings

log = logging.getLogger(__name__)

_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would play a text file as ANSI art
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe"}
_STREAM_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
# Before 19, PyAV refuses a file whose tags are not UTF-8; from 19 it has no such argument.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_KEYFRAME_PATIENCE = 30.0  # seconds for which a stream may send data but no picture
_LARGE_BLOCK = 1 << 22  # bytes; more than a plane of 2048 by 1536
_MAX_READ_ERRORS = 100  # in a row, before the rest of a file is given up


class Timeline:
    """Turns timestamps, which may be absent, repeat or start again, into rising seconds from the first."""

    def __init__(self, step: float) -> None:
        self.step = step
        self._origin: float | None = None
        self._last: float | None = None

    def place(self, stamp: float | None) -> float:
        expected = 0.0 if self._last is None else self._last + self.step
        if stamp is not None and (self._origin is None or stamp - self._origin < expected - self.step - 1):
            self._origin = stamp - expected
        time = expected if stamp is None or self._origin is None else stamp - self._origin
        self._last = time if self._last is None else max(time, self._last + 1e-4)
        return self._last


class VideoReader:
    """The frames of one file or one connection. Use it from one thread, and close it there.

    Errors are `InputError`s that begin with `name`; FFmpeg's own would hold the URL's password.
    """

    def __init__(self, location: Path | str, name: str, settings: CaptureSettings, keep_packets: bool = False) -> None:
        self.name = name
        self._remote = isinstance(location, str)
        try:
            if isinstance(location, str):
                self._container = _connect(location, settings)
            else:  # without the prefix, 12:30.mp4 would name a protocol
                self._container = av.open(f"file:{location}", **_LENIENT)
        except av.FFmpegError as error:
            cause = _cause(error)
            if not self._remote and not isinstance(error, PermissionError | FileNotFoundError):
                cause = "not a video, or damaged"
            elif error.errno == EIO and settings.verify_tls and str(location).startswith(("https", "rtsps")):
                cause += " (if its certificate is self-signed, see capture.verify_tls)"
            raise InputError(f"{name}: {cause}") from None
        try:
            self._stream = self._choose_stream()
        except InputError:
            self.close()
            raise
        rate = self._stream.guessed_rate or self._stream.average_rate
        self.step = 1 / float(rate) if rate and 0.01 < rate <= 240 else 1 / 25
        self.duration = self._container.duration / av.time_base if self._container.duration else None
        self.timed = self._container.format.name not in _UNTIMED_FORMATS
        self.by_dts = self._container.format.name == "avi"  # AVI stores no presentation times
        self._template = self._copy_stream() if keep_packets else None
        self._converters = Converters()
        self._bad_packets = self._packets_read = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    @property
    def live(self) -> bool:
        """False for a file, also one that is served over HTTP."""
        kind = self._container.format.name
        if not self._remote or kind == "rtsp":
            return self._remote
        return self.duration is None and (kind == "hls" or (self._container.size or 0) <= 0)

    def frames(self) -> Iterator[Frame]:
        """Every frame that can be decoded, in order. What a file has lost is logged at its end."""
        timeline, unit = Timeline(self.step), float(self._stream.time_base or 0)
        index, damaged, time, packet_time = 0, 0, 0.0, 0.0
        kept: list[Packet] = []
        clock = thread_time if self._remote else perf_counter  # a file is not waited for, and this clock is cheaper
        _stagger_pictures()
        began, last_picture = clock(), monotonic()
        for packet in self._packets():
            if packet is not None and self._template is not None:
                packet_time = packet_time + self.step if packet.pts is None else packet.pts * unit
                kept.append(Packet(bytes(packet), packet_time, packet.is_keyframe, self._template))
            for picture in self._decode(packet):
                check_size(picture.width, picture.height, self.name)
                stamp = picture.dts if self.by_dts else picture.pts
                time = timeline.place(None if stamp is None else stamp * unit)
                damaged += picture.is_corrupt
                yield Frame(index, time, self.pixels(picture), 0.0, clock() - began, tuple(kept))
                index, kept, began, last_picture = index + 1, [], clock(), monotonic()
            if self._remote and monotonic() - last_picture > _KEYFRAME_PATIENCE:
                raise InputError(f"{self.name}: the stream sends no picture that can be decoded")
        if not index:
            raise InputError(f"{self.name}: no frame could be decoded")
        if not self.live:
            self._report_losses(index, damaged, time)

    def pixels(self, picture: av.VideoFrame) -> Pixels:
        return Decoded(picture, self._converters)

    def _choose_stream(self) -> av.VideoStream:
        streams = [s for s in self._container.streams.video if not s.disposition & s.disposition.attached_pic]
        if not streams or self._container.format.name in _TEXT_FORMATS:
            raise InputError(f"{self.name}: holds no video")
        if streams[0].codec_context is None:
            raise InputError(f"{self.name}: its video codec is not supported")
        check_size(streams[0].codec_context.width, streams[0].codec_context.height, self.name)
        return streams[0]

    def _copy_stream(self) -> Any:
        """A description of the codec that outlives this connection, for the clips to start from."""
        try:
            return av.open(io.BytesIO(), "w", format="matroska").add_stream_from_template(self._stream, opaque=True)
        except (av.FFmpegError, ValueError):
            log.warning("%s: its video codec cannot be stored in clips", self.name)
            return None

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's packets, then None, which drains the decoder."""
        errors = 0
        while errors < _MAX_READ_ERRORS:
            try:
                for packet in self._container.demux(self._stream):
                    if packet.size:
                        errors = 0
                        self._packets_read += 1
                        yield packet
                break
            except (av.FFmpegError, IndexError) as error:  # IndexError: damage that looks like a new stream
                if self._remote:
                    raise InputError(f"{self.name}: {_cause(error)}") from None
                self._bad_packets += not errors
                errors += 1
        yield None

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self._bad_packets += 1
            return []

    def shortfall(self, last_time: float) -> list[str]:
        """Once every packet has been read: a remark, if the file ends before its header says."""
        stream, losses = self._stream, []
        promised = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else None
        if promised is None and len(self._container.streams) == 1:
            promised = self.duration
        if self._container.format.name == "avi":  # its duration is guessed from the size; its header counts steps
            promised = float(stream.frames * (stream.time_base or 0))
        complete = 0 < stream.frames <= self._packets_read
        if promised and not complete and promised - last_time > max(0.5, 3 * self.step):
            losses.append(f"it is cut off at {last_time:.1f} s of {promised:.1f} s")
        return losses

    def _report_losses(self, decoded: int, damaged: int, last_time: float) -> None:
        losses = self.shortfall(last_time)
        if self._bad_packets:
            losses.append(f"{self._bad_packets} damaged packet(s) were skipped")
        if damaged:
            losses.append(f"{damaged} frame(s) are partly damaged")
        if losses:
            log.warning("%s: %s; %d frames were decoded", self.name, ", and ".join(losses), decoded)


def _stagger_pictures() -> None:
    """Free a large block, after which glibc takes smaller ones from its heap and not each from the start of a page.

    Pictures whose rows are a multiple of 1,024 bytes would otherwise compete for the same lines of the cache.
    """
    bytes(_LARGE_BLOCK)


def _connect(url: str, settings: CaptureSettings) -> av.container.InputContainer:
    import ssl  # a file should not wait for it

    options = _STREAM_OPTIONS | {"tls_verify": str(int(settings.verify_tls))}
    if authorities := ssl.get_default_verify_paths().cafile:  # PyAV's own FFmpeg does not know this system's
        options["ca_file"] = authorities
    return av.open(url, options=options, timeout=settings.timeout, **_LENIENT)


def _cause(error: Exception) -> str:
    if isinstance(error, av.error.ExitError | TimeoutError):
        return "no answer in time"
    return getattr(error, "strerror", None) or "the stream is damaged"
