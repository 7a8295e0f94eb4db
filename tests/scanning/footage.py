"""Recordings with known answers, and scanning them in this process."""

import sqlite3
from contextlib import closing

import av

from surveil.config import Config
from surveil.log.report import Report
from surveil.scanning.job import Job
from surveil.scanning.workers import Inline
from tests.scenes import SquareDetector, write_video

NINE = 1_773_478_800.0  # 2026-03-14 09:00:00 UTC


def record(folder, script, start, stop, name="door", suffix="mp4", fps=10):
    """What a recorder would export of a scene from `start` to `stop`, in whole seconds after nine."""
    folder.mkdir(exist_ok=True, parents=True)
    path = folder / f"{name}_20260314T09{start // 60:02}{start % 60:02}Z.{suffix}"
    return write_video(path, lambda t: script(t + start), stop - start, fps)


def remux(source, target, start=0.0, stop=1e9, times=1, **tags):
    """A copy without encoding, from the keyframe at `start`; perhaps repeated."""
    with av.open(str(target), "w") as output:
        output.metadata.update(tags)
        stream = None
        for turn in range(times):
            with av.open(str(source)) as original:
                video = original.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                shift, keeping = turn * video.duration - round(start / video.time_base), False
                for packet in filter(lambda packet: packet.size, original.demux(video)):
                    if packet.is_keyframe:
                        keeping = start - 1e-3 <= packet.pts * video.time_base < stop - 1e-3
                    if keeping:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
    return target


def configure(db, chunk=120, fps=10, **settings):
    log = {"db": db, "min_free_megabytes": 0}
    return Config.parse({"log": log, "recordings": {"chunk_seconds": chunk, "fps": fps}} | settings)


def scan(db, *paths, detector=None, progress=lambda *_: None, **settings):
    config = configure(db, **settings)
    job = Job(config, [str(path) for path in paths])
    return job.run(Inline(detector or SquareDetector()), progress)


def visits(db, origin=NINE):
    """What must not depend on how the footage was cut up: each visit's times, figures and crossings."""
    with Report(db) as report:
        crossings = list(report.crossings())
        return sorted(
            (
                round(visit["first_seen"] - origin, 2),
                round(visit["last_seen"] - origin, 2),
                visit["detections"],
                visit["detection_rate"],
                visit["state"],
                visit["picture"] is not None,
                [
                    (c["line"], c["direction"], round(c["time"] - origin, 2))
                    for c in crossings
                    if c["person"] == visit["person"]
                ],
                {zone: round(seconds, 2) for zone, seconds in visit["zones"].items()},
            )
            for visit in report.visits()
        )


def query(db, sql):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()
