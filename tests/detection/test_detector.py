"""The shipped model, on the demo's portraits."""

import json
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from surveil import Detections, Detector, demo
from surveil.boxes import centres, f_overlap
from surveil.cascade.storage import load_model
from surveil.detection.merging import BOX, CASCADE, LOGIT
from surveil.detection.octaves import build_octaves
from surveil.detection.verifier import Verifier, verify
from surveil.errors import InputError, SettingsError
from tests import oracles

CENTRE = np.array([400, 240])


def scene(wears="", width=64):
    """One person, and the face's box. The poster on the wall is cut away."""
    walker = demo.Walker("collins", wears, (60, 110, 200), ((0, *CENTRE, width), (2, *CENTRE, width)))
    image = demo.draw(np.pi / 3, [walker])
    image[:200, :220] = image[0, 0]
    size = np.array([1, 1.3]) * width
    return image, np.array([[*(CENTRE - size / 2), *size]])


@pytest.fixture(scope="module")
def detector():
    return Detector(threads=1)


def assert_same(one, other):
    np.testing.assert_array_equal(one.boxes, other.boxes)
    np.testing.assert_array_equal(one.scores, other.scores)


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize("width", [25, 31, 47, 90, 210])
def test_one_face_at_any_size(width, verify):
    image, box = scene(width=width)
    faces = Detector(verify=verify).detect(image)
    assert len(faces) == 1
    assert f_overlap(faces.boxes, box) > 0.8
    assert 0.8 < faces.scores[0] <= 1
    assert faces.cascades == ["main"]


@pytest.mark.parametrize(("wears", "occlusion"), [("scarf", "lower"), ("sunglasses", "upper")])
def test_a_covered_face_is_found_and_often_by_its_own_cascade(detector, wears, occlusion):
    """The main cascade finds these drawn covers too, and a face is labelled by whichever scores higher."""
    uncovering, labels = Detector(mode="multiview", min_score=0), []
    for width in range(32, 130, 4):
        image, box = scene(wears, width)
        faces = detector.detect(image)
        assert f_overlap(faces.boxes[:1], box) > 0.7
        assert occlusion not in uncovering.detect(image).occlusions
        assert detector.detect(scene("", width)[0]).occlusions[0] == "none"
        labels.append(faces.occlusions[0])
    assert set(labels) <= {occlusion, "none"} and labels.count(occlusion) > len(labels) / 3


@pytest.mark.parametrize(
    "crop",
    [np.s_[:, 378:], np.s_[:, :422], np.s_[210:], np.s_[:272], np.s_[200:282, 368:432]],
    ids=["left", "right", "top", "bottom", "filling"],
)
def test_faces_at_the_edge_and_filling_the_frame(detector, crop):
    assert len(detector.detect(scene()[0][crop])) == 1


def test_min_face_limits_the_search_and_upscales():
    image, box = scene(width=15)
    assert len(Detector(min_face=48).detect(image)) == 0
    assert f_overlap(Detector(min_face=12).detect(image).boxes[:1], box) > 0.7


def test_only_a_doubtful_candidate_is_looked_at_again():
    verifier, (image, box) = Verifier(load_model("default").verifier), scene()
    octaves, (network, cascade, offset) = build_octaves(image), verifier.blend
    boxes = box + np.random.default_rng(0).uniform(-9, 9, (40, 4))  # more than a batch, in both looks
    candidates, clear = np.column_stack([boxes, np.zeros(40), np.arange(40)]), np.arange(40) % 3 == 0
    first = verifier.look(octaves, candidates)
    second = verifier.look(octaves, first)
    candidates[:, LOGIT] = (20 * clear - network * first[:, LOGIT] - offset) / cascade
    verify(verifier.kit, octaves, candidates, np.empty_like(candidates))
    gained = network * (second - first)[:, LOGIT] / 2
    np.testing.assert_allclose(candidates[:, LOGIT], np.where(clear, 20, gained), atol=1e-4)
    np.testing.assert_allclose(candidates[:, BOX], np.where(clear[:, None], first, (first + second) / 2)[:, BOX])
    assert candidates[:, CASCADE].tolist() == list(range(40)) and gained.any()


def test_min_score_only_filters(detector):
    image = demo.draw(6)
    everything = Detector(min_score=0).detect(image)
    assert (np.diff(everything.scores) <= 0).all()
    assert_same(everything[everything.scores >= 0.5], detector.detect(image))


def test_the_layout_of_the_array_does_not_matter(detector):
    image = demo.draw(6)
    expected, grey = detector.detect(image), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    frozen = image.copy()
    frozen.flags.writeable = False
    padded, backwards = np.pad(grey, ((0, 0), (0, 9)))[:, :-9], image[::-1, :, ::-1].copy()[::-1, :, ::-1]
    with_alpha = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    for same in grey, grey[..., None], padded, frozen, backwards, np.asfortranarray(image), with_alpha:
        assert_same(detector.detect(same), expected)


def test_threads_change_nothing(detector):
    images = [cv2.resize(demo.draw(time), None, fx=time / 4, fy=time / 4) for time in range(2, 10)]
    expected, split = [detector.detect(image) for image in images], Detector(threads=3)
    with ThreadPoolExecutor(3) as pool:
        for shared in detector, split:
            for found, one in zip(pool.map(shared.detect, images), expected, strict=True):
                assert_same(found, one)


def test_a_region_finds_its_face_as_the_whole_picture_does(detector):
    image = demo.draw(6)
    whole = detector.scan(image)
    assert len(whole.faces) == 3
    for box, middle, score in zip(whole.faces.boxes, centres(whole.faces.boxes), whole.faces.scores, strict=True):
        part = detector.scan(image, np.array([[*(middle - box[2] / 2), box[2], box[2], box[2] / 1.6, box[2] * 1.6]]))
        assert part.faces.scores == pytest.approx([score], abs=0.02)
        assert part.survivors[0] < whole.survivors[0] / 20
    assert len(detector.scan(image, np.empty((0, 6))).faces) == 0


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (23, 23, 3), (5, 4000), (4000, 5), (24, 24), (300, 300)])
def test_tiny_and_blank_pictures_have_no_faces(detector, shape):
    faces = detector.detect(np.full(shape, 128, np.uint8))
    assert (faces.boxes.shape, faces.scores.shape, faces.records()) == ((0, 4), (0,), [])


def test_a_texture_has_no_faces(detector):
    assert len(detector.detect(oracles.texture((480, 640)))) == 0


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "cv2.imread gives None"),
        ("door.jpg", "numpy array, not str"),
        (np.zeros((50, 50), np.float32), "uint8, not float32"),
        (np.zeros((3, 50, 50), np.uint8), r"not \(3, 50, 50\)"),
        (np.zeros(50, np.uint8), r"not \(50,\)"),
        (np.zeros((1, 20000), np.uint8), "limit is 16384"),
    ],
)
def test_a_wrong_array_is_named(detector, image, cause):
    with pytest.raises(InputError, match=cause):
        detector.detect(image)


@pytest.mark.parametrize("settings", [{"mode": "fast"}, {"min_face": 0}, {"minface": 30}, {"angles": [12]}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        Detector(**settings)


def test_mode_and_angles_choose_the_cascades():
    def titles(**settings):
        return [cascade.title for cascade in Detector(**settings).model.cascades]

    assert titles(mode="upright") == ["main"]
    assert titles(mode="occlusion") == ["main", "lower", "upper"]
    assert titles(mode="multiview") == ["main", "yaw +35", "yaw -35"]
    assert titles(angles=[-35]) == ["main", "lower", "upper", "yaw -35"]


def test_detections_refuse_ragged_columns():
    with pytest.raises(ValueError, match="differ in length"):
        Detections(np.zeros((2, 4)), np.zeros(1), np.zeros(1), np.zeros(1))


def test_a_processor_without_wide_vectors_finds_the_same_faces(detector, tmp_path):
    image = cv2.cvtColor(demo.draw(6), cv2.COLOR_BGR2GRAY)
    cv2.imwrite(str(tmp_path / "a.png"), image)
    command = [sys.executable, "-c", "import surveil.cli as c; c.main()", "detect", tmp_path / "a.png"]
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert result.stderr.count("Compiling") == 1
    faces, expected = json.loads(result.stdout)["faces"], detector.detect(image)
    assert [face["score"] for face in faces] == pytest.approx(expected.scores, abs=1e-4)
    np.testing.assert_allclose([face["box"] for face in faces], expected.boxes, atol=0.1)


@pytest.mark.parametrize("regions", [None, np.array([[0, 0, 50, 50, 20, 40]])])
def test_a_detector_keeps_no_hold_on_the_picture(regions):
    detector, image = Detector(threads=1), np.zeros((80, 80), np.uint8)
    detector.scan(image, regions)
    held = weakref.ref(image)
    del image
    assert held() is None
