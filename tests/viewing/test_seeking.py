import random
import subprocess
import zlib
from contextlib import closing

import cv2
import numpy as np
import pytest

from surveil.monitor import seeking
from surveil.monitor.seeking import open_reel
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import open_source
from tests.scenes import picture, walk, write_video
from tests.servers import program, wait_for

MOVING = walk((0, 30, 30), (30, 290, 210))


def digest(frame):
    return round(frame.time, 5), zlib.crc32(np.ascontiguousarray(frame.grey))


def check(path, seeks=25):
    """Random seeks, steps back and a run forwards all give what sequential decoding gives."""
    source = open_source(str(path), CaptureSettings())
    expected = list(map(digest, source.frames()))
    with closing(open_reel(source)) as reel:
        wait_for(lambda: reel.complete)
        last, rng = len(expected) - 1, random.Random(0)
        order = [last, 0, *rng.choices(range(last + 1), k=seeks), *range(last, max(last - 30, -1), -1)]
        for index in [*order, *range(min(last, 30))]:
            if rng.random() < 0.5 and index in order[:seeks]:
                getattr(reel, "_kept", {}).clear()  # as a long recording would have forgotten it
            assert digest(reel.frame(reel.locate(expected[index][0]))) == expected[index], index
        return list(reel.times), expected


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mkv", "flv", "h264"])
def test_variable_rate(tmp_path, suffix):
    stamps = np.cumsum(np.random.default_rng(0).choice([10, 40, 40, 300], 150)).tolist()
    times, expected = check(
        write_video(tmp_path / f"a.{suffix}", MOVING, stamps=stamps, rotation=90 * (suffix == "mp4"))
    )
    assert [round(time, 5) for time in times] == [time for time, _ in expected]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open.ts", "-c:v libx264 -x264-params open-gop=1:keyint=15:bframes=3:b-adapt=0"),
        ("refresh.mkv", "-c:v libx264 -x264-params intra-refresh=1:keyint=15"),
        ("b.avi", "-c:v mpeg4 -bf 2"),
        ("a.mpg", "-c:v mpeg2video -bf 2"),
        ("edited.mp4", "-c copy"),
    ],
)
def test_awkward_encodings(tmp_path, name, options):
    source = write_video(tmp_path / "source.mp4", MOVING, seconds=6)
    subprocess.run([program("ffmpeg"), "-v", "error", "-ss", "0.3", "-i", source, *options.split(), tmp_path / name])
    check(tmp_path / name)


def test_with_room_for_one_frame_those_that_a_decoder_gives_at_once_are_not_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(seeking, "KEPT_PIXELS", 0)
    monkeypatch.setattr(seeking, "WHOLE", 1)
    source, path = write_video(tmp_path / "source.mp4", MOVING, seconds=3), tmp_path / "b.mp4"
    options = "-c:v", "libx264", "-x264-params", "keyint=25:bframes=5:b-adapt=0"
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", source, *options, path], check=True)
    times, expected = check(path)
    assert len(times) == len(expected) == 75


def test_a_transport_stream_that_begins_mid_picture_and_whose_clock_restarts(tmp_path):
    data = write_video(tmp_path / "a.ts", MOVING, seconds=4).read_bytes()
    (tmp_path / "b.ts").write_bytes(data[188 * 25 :] + write_video(tmp_path / "c.ts").read_bytes())
    check(tmp_path / "b.ts")


def test_a_folder_skips_what_cannot_be_read(tmp_path):
    for index in range(3):
        cv2.imwrite(str(tmp_path / f"{index}.png"), picture([(50 + 20 * index, 50)]))
    check(tmp_path)
    (tmp_path / "1.png").write_text("text")
    assert open_reel(open_source(str(tmp_path), CaptureSettings())).frame(1) is None


def test_real_files(shared):
    for path in sorted((shared / "data" / "formats").iterdir()):
        check(path, seeks=3)
