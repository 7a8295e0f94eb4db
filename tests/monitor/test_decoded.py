import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange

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
    assert np.corrcoef(frame.luma.ravel(), RAMP.ravel())[0, 1] > 0.999


def test_the_decoders_memory_is_shared_but_cannot_be_written():
    picture = av.VideoFrame.from_ndarray(RAMP, "gray").reformat(format="yuvj420p")
    frame = Frame(0, 0.0, Decoded(picture, Converters()))
    assert np.shares_memory(frame.grey, frame.luma) and not frame.grey.flags.writeable
