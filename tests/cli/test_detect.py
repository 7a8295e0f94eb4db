import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from surveil import demo


def lines(done):
    return [json.loads(line) for line in done.out.splitlines()]


def test_a_folder_goes_on_past_a_bad_file(surveil, video):
    Path("in").mkdir()
    cv2.imwrite("in/10.png", demo.draw(0))
    cv2.imwrite("in/2.png", np.zeros((3, 3), np.uint8))
    Path("in/3.jpg").write_text("text")
    done = surveil("detect", "in", video)
    tiny, room, *frames = lines(done)
    assert done.status == 1 and "3.jpg: not a picture" in done.err
    assert tiny == {"source": "in/2.png", "frame": 0, "time": 0, "faces": []}
    x, y, w, h = room["faces"][0]["box"]
    assert (x + w / 2, y + h / 2) == pytest.approx((150, 111), abs=8)
    assert [(frame["frame"], frame["time"]) for frame in frames] == [(i, i / 25) for i in range(110)]


def test_options_override_the_file_which_overrides_the_defaults(surveil):
    cv2.imwrite("a.png", demo.draw(0))
    Path("c.yaml").write_text(surveil("config").out.replace("min_face: 24", "min_face: 200"))
    assert not lines(surveil("detect", "a.png", "--config", "c.yaml"))[0]["faces"]
    assert lines(surveil("detect", "a.png", "--min-face", "30", "--config", "c.yaml"))[0]["faces"]
