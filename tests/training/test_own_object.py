"""The walk through docs/own-data.md, on drawn signs."""

import json

import av
import cv2
import numpy as np
import pytest
import yaml

from surveil import Detector
from surveil.boxes import iou
from surveil.training.data import TrainingData
from surveil.training.recipe import Recipe
from tests.training.drawn import clutter

QUICK = {"positives": 800, "negatives": 800, "mined_pictures": 100, "candidates": 1, "held_out": 0.2}


def paste_sign(image, x, y, width, height, shade=220):
    """A framed arrow, which is not its own mirror image."""
    sign = np.full((120, 120), shade, np.uint8)
    cv2.rectangle(sign, (0, 0), (119, 119), 20, 16)
    cv2.arrowedLine(sign, (25, 95), (95, 25), 20, 12, tipLength=0.4)
    image[y : y + height, x : x + width] = cv2.resize(sign, (width, height), interpolation=cv2.INTER_AREA)


def photo(aspect, rng):
    image, longer = clutter((150, 150), rng), rng.uniform(90, 120)
    width, height = round(longer * min(aspect, 1)), round(longer / max(aspect, 1))
    box = rng.integers(8, 143 - width), rng.integers(8, 143 - height), width, height
    paste_sign(image, *box, rng.integers(150, 250))
    return image, np.array(box)


def write_yolo(folder, aspect, rng):
    folder.mkdir()
    for number in range(40):
        image, box = photo(aspect, rng)
        cv2.imwrite(str(folder / f"{number}.png"), image)
        (folder / f"{number}.txt").write_text("0 " + " ".join(map(str, np.r_[box[:2] + box[2:] / 2, box[2:]] / 150)))


@pytest.mark.parametrize("aspect", [1, 1 / 3, 6])
def test_an_object_of_any_shape_is_learnt_and_tracked(surveil, tmp_path, aspect):
    rng = np.random.default_rng(0)
    write_yolo(tmp_path / "signs", aspect, rng)
    (tmp_path / "quick.yaml").write_text(yaml.safe_dump(QUICK))
    data = "--faces", "signs", "--scenes", "signs", "--recipe", "quick.yaml"
    assert surveil("train", "sign.npz", *data, "--no-mirror", "--false-positive", 0.05).status == 0
    detector = Detector(tmp_path / "sign.npz", min_score=0)
    tests = [photo(aspect, rng) for _ in range(20)]
    assert sum(iou(detector.detect(image).boxes[:1], box[None]).sum() > 0.6 for image, box in tests) >= 18

    room, size = clutter((160, 240), rng), tests[0][1][2:]
    with av.open("sign.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=10, width=240, height=160, bit_rate=2_000_000)
        for x in range(10, 110, 3):
            paste_sign(frame := room.copy(), x, 20, *size)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        video.mux(stream.encode())
    done = surveil("run", "sign.mp4", "--model", "sign.npz", "--headless", "--jsonl", "-")
    last = json.loads(done.out.splitlines()[-1])
    assert (done.status, last["total"]) == (0, 1)
    assert iou(np.array([last["faces"][0]["box"]]), np.array([[109, 20, *size]])).item() > 0.5


def test_long_objects_lie_whole_on_their_tiles_and_get_no_verifier(tmp_path):
    write_yolo(tmp_path / "signs", 6, np.random.default_rng(0))
    values = {"faces": [{"labels": tmp_path / "signs"}], "scenes": [tmp_path / "signs"]}
    boxes = TrainingData.load(Recipe.parse(values)).faces.boxes
    assert (boxes[:, 0] > 8).all()
    assert (boxes[:, 0] + boxes[:, 2] < 56).all()
    with pytest.raises(ValueError, match="the verifier cannot see"):
        TrainingData.load(Recipe.parse(values | {"verifier": {}}))
