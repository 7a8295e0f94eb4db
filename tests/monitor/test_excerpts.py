import numpy as np
import pytest

from surveil.monitor.excerpts import Excerpt
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.video import VideoReader
from tests.scenes import write_video


def assert_excerpts_are_exact(path, count=4):
    with VideoReader(path, "whole", CaptureSettings()) as reader:
        whole = [(frame.index, round(frame.time, 4), frame.grey.tobytes()) for frame in reader.frames()]
    for first in np.random.default_rng(0).integers(0, len(whole), count):
        with Excerpt(path, "part") as reader:
            frames = reader.between(whole[first][1] - 1e-5, whole[first][1] + 0.4321)
            found = [(frame.index, round(frame.time, 4), frame.grey.tobytes()) for frame in frames]
        assert found and found == [row for row in whole[first:] if row[1] < whole[first][1] + 0.432]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "h264", "flv"])
def test_an_excerpt_has_the_frames_and_times_of_the_whole(tmp_path, suffix):
    stamps = np.cumsum(np.random.default_rng(1).choice([20, 40, 90], 80)).tolist()
    assert_excerpts_are_exact(write_video(tmp_path / f"a.{suffix}", stamps=stamps))


@pytest.mark.parametrize("name", ["xmeye_dvr_extra.h264", "exo_sample.avi", "exo_sample_h265.ts"])
def test_real_files(shared, name):
    assert_excerpts_are_exact(shared / "data" / "formats" / name, 2)
