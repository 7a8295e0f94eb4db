"""Eyes and attributes, trained on drawn faces; and the shipped eye locator on a real one."""

import json

import cv2
import numpy as np
import pytest
import yaml

from surveil import AttributeClassifier, Detector, EyeLocator, SurveilError, demo
from surveil.cascade.storage import load_model
from surveil.resources import ASSETS
from surveil.training.build import build
from surveil.training.recipe import Recipe
from tests.training.drawn import clutter, draw_face

SMALL = {"positives": 600, "negatives": 900, "candidates": 2, "levels": [{"size": 20, "depth": 3}] * 2}


def draw_person(image, centre, size, hat, rng):
    box, points = draw_face(image, centre, size, rng.uniform(-20, 20), rng)
    if hat:
        x, y, width, height = np.round(box).astype(int).tolist()
        cv2.rectangle(image, (x, y), (x + width, y + height // 5), 20, -1)
    return box, points


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """Sorted by class, as a user's labels may be. The last few have no `hat`."""
    root, rng = tmp_path_factory.mktemp("people"), np.random.default_rng(0)
    sheet, annotations = clutter((640, 960), rng), []
    for number, (row, column) in enumerate(np.ndindex(10, 15)):
        box, points = draw_person(sheet, (64 * column + 32, 64 * row + 32), 32, number < 60, rng)
        known = {"seat": number % 3, "rare": number == 0} | ({"hat": number < 60} if number < 145 else {})
        marks = np.c_[points + 0.5, np.full(5, 2)].ravel().tolist()
        annotations.append({"image_id": 1, "bbox": box, "keypoints": marks, "attributes": known})
    cv2.imwrite(str(root / "sheet.png"), sheet)
    images = [{"id": 1, "file_name": "sheet.png"}]
    (root / "faces.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    (root / "small.yaml").write_text(yaml.safe_dump(SMALL))
    return root


def trained_for(people, name, **settings):
    build(Recipe.parse(SMALL | settings | {"faces": [{"labels": people / "faces.json"}]}), people / name)
    return people / name


@pytest.fixture(scope="module")
def hats(people):
    return trained_for(people, "hat.npz", task="attribute", attribute="hat")


def strangers():
    rng = np.random.default_rng(1)
    for number in range(20):
        image = clutter((140, 170), rng)
        box, points = draw_person(image, rng.integers(60, 80, 2), rng.uniform(40, 90), number % 2, rng)
        yield image, np.array([box]) + np.append(rng.normal(0, 0.03, 2) * box[2], [0, 0]), points + 0.5, number % 2


@pytest.mark.parametrize("settings", [{}, {"family": "lookups", "candidates": 60}], ids=["trees", "lookups"])
def test_a_trained_locator_finds_eyes_at_any_size(people, settings):
    locator = EyeLocator(trained_for(people, "eyes.npz", task="eyes", **settings))
    errors = [
        np.hypot(*(locator.locate(image, boxes)[0] - points[:2]).T).max() / (points[1, 0] - points[0, 0])
        for image, boxes, points, _ in strangers()
    ]
    assert np.median(errors) < 0.08


@pytest.mark.parametrize("family", ["trees", "covariance"])
def test_a_trained_attribute_is_told_on_new_faces(people, family):
    hats = trained_for(people, f"{family}.npz", task="attribute", attribute="hat", family=family)
    classifier = AttributeClassifier(hats)
    assert (classifier.name, classifier.classes) == ("hat", (False, True))
    assert sum(classifier.classify(image, boxes)[0]["value"] == hat for image, boxes, _, hat in strangers()) >= 19
    assert load_model(hats, "attribute").card["accuracy"] >= 0.9


def test_the_shipped_locator_on_a_portrait_and_its_mirror_image():
    image = cv2.imread(str(ASSETS / "demo" / "hopper.png"))
    boxes = Detector().detect(image).boxes[:1]
    eyes = EyeLocator().locate(image, boxes)[0]
    np.testing.assert_allclose(eyes, [[71.5, 111.5], [120, 109.5]], atol=4)
    boxes[:, 0] = image.shape[1] - boxes[:, 0] - boxes[:, 2]
    mirrored = EyeLocator().locate(image[:, ::-1], boxes)[0, ::-1] * (-1, 1) + (image.shape[1], 0)
    np.testing.assert_allclose(mirrored, eyes, atol=2.5)  # 5% of the distance between the eyes


def test_the_commands_train_an_attribute_and_print_it_with_the_eyes(surveil, people):
    data = "--faces", people / "faces.json", "--recipe", people / "small.yaml"
    assert "held-out faces" in surveil("train", "hat.npz", "--attribute", "hat", *data).err
    cv2.imwrite("room.png", demo.draw(0))
    cv2.imwrite("wall.png", np.zeros((50, 50), np.uint8))
    room, wall = map(
        json.loads, surveil("detect", "room.png", "wall.png", "--eyes", "--attribute", "hat.npz").out.splitlines()
    )
    face = room["faces"][0]
    (x, y, width, height), (left, right) = face["box"], face["eyes"]
    assert x < left[0] < x + width / 2 < right[0] < x + width
    assert y < left[1] < y + 0.6 * height
    assert face["attributes"]["hat"]["value"] in (False, True)
    assert 0.5 <= face["attributes"]["hat"]["probability"] <= 1
    assert wall["faces"] == []
    assert json.loads(surveil("detect", "room.png").out)["faces"][0].keys().isdisjoint({"eyes", "attributes"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train m.npz --faces {faces} --attribute cap", "those that they have: hat, rare, seat"),
        ("train m.npz --faces {faces} --attribute seat", "must have 2 values, and has 3: 0, 1, 2"),
        ("train m.npz --faces {faces} --attribute rare", "rare is True on 1"),
        ("train no/m.npz --faces {faces} --attribute hat", "no: no such folder"),
        ("train m.npz --faces {faces} --attribute hat --verifier", "only a detector"),
        ("train m.npz --faces {faces} --attribute hat --plain-census", "no level uses the census"),
        ("detect a.png --model {hats}", "this is an attribute classifier, not a detector"),
        ("detect a.png --attribute default", "this is a detector, not an attribute classifier"),
        ("detect a.png --attribute {hats} --attribute {hats}", "the same attribute"),
    ],
)
def test_mistakes_are_named(surveil, people, hats, arguments, cause):
    done = surveil(*(word.format(faces=people / "faces.json", hats=hats) for word in arguments.split()))
    assert done.status
    assert cause in done.err
    assert done.err.count("\n") == 1


def test_boxes_are_checked_and_may_leave_the_picture():
    locator, image = EyeLocator(), clutter((40, 60), np.random.default_rng(0))
    assert locator.locate(image, []).shape == (0, 2, 2)
    far = [[-9e5, -9e5, 1, 1], [9e5, 9e5, 9e5, 9e5], [30, 20, 1, 500], [-20, -20, 100, 100]]
    assert np.isfinite(locator.locate(image, far)).all()
    for boxes in [1, 2, 3, 4], [[0, 0, 0, 5]], [[0, np.nan, 5, 5]], "face":
        with pytest.raises(SurveilError, match="boxes must be"):
            locator.locate(image, boxes)
    with pytest.raises(SurveilError, match="empty"):
        locator.locate(image[:0], far)
