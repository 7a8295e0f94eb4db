import re
import shutil
import wave

import cv2
import numpy as np
import pytest

from surveil.errors import InputError
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import open_source
from surveil.monitor.video import Timeline
from tests.scenes import picture, write_video


def read(address):
    return list(open_source(str(address), CaptureSettings()).frames())


@pytest.mark.parametrize("name", ["a.mp4", "12:30 é%d.mkv", "a.ts"])
def test_time_comes_from_timestamps(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    stamps = [0, 40, 80, 400, 440, 1000, 3000, 3040]
    frames = read(write_video(name, stamps=stamps))
    assert [round(1000 * frame.time) for frame in frames] == stamps
    assert frames[0].colour().shape == (240, 320, 3) and frames[0].grey.mean() == pytest.approx(40, abs=2)


def test_tags_that_are_not_utf8(tmp_path):
    path = write_video(tmp_path / "a.mp4", stamps=[0])
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(read(path)) == 1


def test_rotation_is_applied(tmp_path):
    [frame] = read(write_video(tmp_path / "a.mp4", lambda t: [(290, 30)], stamps=[0], rotation=90))
    assert frame.grey.shape == (320, 240) and frame.grey[30, 30] > 100 and frame.colour()[30, 30, 0] > 100


def test_times_rise_whatever_the_stamps_do():
    timeline = Timeline(0.1)
    times = [timeline.place(stamp) for stamp in (None, 50, 50.1, 50.1, None, 50.3, 0, 0.1)]
    assert times == pytest.approx([0, 0.1, 0.2, 0.2, 0.3, 0.4, 0.5, 0.6], abs=0.001) and min(np.diff(times)) > 0


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_off_video_gives_what_it_has_and_says_so(tmp_path, caplog, name, options):
    path = write_video(tmp_path / name, **options)
    assert len(read(path)) == 110 and not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 20 < len(read(path)) < 90
    assert re.search(r"cut off at \d\.\d s of 4\.4 s", caplog.text)


def test_decoding_goes_on_after_damage(video, tmp_path, caplog):
    data = bytearray(video.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 1500] = bytes([255]) * 1500
    (tmp_path / "a.mp4").write_bytes(data)
    assert read(tmp_path / "a.mp4")[-1].time == pytest.approx(4.36)
    assert "damaged" in caplog.text


def test_a_folder_plays_in_natural_order_past_a_bad_file(tmp_path, caplog):
    for number in 1, 2, 10:
        cv2.imwrite(str(tmp_path / f"f{number}.png"), np.full((8, 8), number, np.uint8))
    (tmp_path / "f3.png").write_text("text")
    seen = []
    with pytest.raises(InputError, match="1 of 4 pictures"):
        for frame in open_source(str(tmp_path), CaptureSettings(folder_fps=2)).frames():
            seen.append((frame.time, frame.grey[0, 0]))
    assert seen == [(0, 1), (0.5, 2), (1.5, 10)] and "f3.png" in caplog.text


def test_exif_orientation_is_applied(tmp_path):
    jpeg = cv2.imencode(".jpg", picture([]))[1].tobytes()
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + jpeg[2:])
    assert read(tmp_path / "a.jpg")[0].grey.shape == (320, 240)


def test_what_is_not_a_video_is_named(tmp_path, video):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "notes.txt").write_text("Some words.\n" * 500)
    (tmp_path / "huge.pgm").write_bytes(b"P5 20000 1 255 " + bytes(20000))
    shutil.copy(tmp_path / "notes.txt", tmp_path / "text.mp4")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {"gone.mp4": "No such file", "empty.mp4": "is empty", "folder": "no pictures", "huge.pgm": "limit"}
    causes |= {"notes.txt": "no video", "text.mp4": "not a video", "sound.wav": "no video"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read(tmp_path / name)
    with pytest.raises(InputError, match=r"^ftp://a@127.0.0.1/x: .*rtsp"):
        read("ftp://a:pw@127.0.0.1/x")


def test_real_formats(shared):
    counts = {"xmeye_dvr_extra.h264": 250, "openh264_MR1_BT_A.h264": 62, "exo_dolbyVision-hdr.MOV": 4}
    counts |= {"exo_h265_with_metadata_track.mp4": 3, "exo_sample_android_slow_motion.mp4": 7, "exo_sample.flv": 30}
    counts |= {"exo_sample_with_htc_rotation_track_name.mkv": 30, "exo_sample.avi": 96, "exo_sample_h265.ts": 30}
    counts |= {"exo_sample_with_colr_mdcv_and_clli.mp4": 60, "exo_sample_fragmented.mp4": 30}
    counts |= {"exo_sample_h262_mpeg_audio.ps": 3, "moonfire_clip.mp4": 10}
    for name, count in counts.items():
        frames = read(shared / "data/formats" / name)
        assert len(frames) == count and min(np.diff([frame.time for frame in frames])) > 0.01, name
        assert frames[0].grey.shape == (1280, 720) or "dolby" not in name
