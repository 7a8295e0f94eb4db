import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from surveil.detection.grey import stretch
from surveil.detection.octaves import build_octaves
from surveil.frames import Frame
from surveil.monitor.decoded import Converters, Decoded

RAMP = np.tile(np.arange(250, dtype=np.uint8), (38, 1))


@pytest.mark.parametrize("levels", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv444p", "nv12", "yuv420p10le", "yuyv422"])
def test_grey_has_the_full_range_whatever_the_video_has(layout, levels):
    picture = av.VideoFrame.from_ndarray(RAMP, "gray").reformat(
        format=layout, src_color_range=ColorRange.JPEG, dst_color_range=levels
    )
    frame = Frame(0, 0.0, Decoded(picture, Converters()))
    assert frame.shape == frame.luma.shape == RAMP.shape
    assert abs(frame.grey - RAMP.astype(int)).max() <= 1
    image, limited = Frame(0, 0.0, frame.pixels).unconverted()
    assert (build_octaves(image, None, limited).pixels == build_octaves(frame.grey).pixels).all()
    assert np.corrcoef(frame.luma.ravel(), RAMP.ravel())[0, 1] > 0.999


def test_the_decoders_memory_is_shared_but_cannot_be_written():
    picture = av.VideoFrame.from_ndarray(RAMP, "gray").reformat(format="yuvj420p")
    frame = Frame(0, 0.0, Decoded(picture, Converters()))
    assert np.shares_memory(frame.grey, frame.luma) and not frame.grey.flags.writeable


@pytest.mark.parametrize("width", [1, 63, 64, 65, 200])
def test_stretching_matches_the_oracle_in_any_layout(width):
    picture = np.random.default_rng(width).integers(0, 256, (9, 300), np.uint8)
    for limited in picture[:, :width], picture[::-1, :width], picture[:, ::-1][:, :width]:
        expected = ((limited - 16.0) * 255 / 219).clip(0, 255)
        assert abs(stretch(limited, np.empty((9, width), np.uint8)) - expected).max() < 0.6
