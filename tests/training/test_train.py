import json
import logging

import cv2
import numpy as np
import pytest

from surveil import Detector
from surveil.boxes import f_overlap
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.patches import weak_values
from surveil.cascade.storage import load_model, save_model
from surveil.cascade.trees import NEVER
from surveil.training import build
from surveil.training.faces import load_faces
from surveil.training.recipe import Level, Recipe
from surveil.training.tree_learner import TreeLearner
from tests import oracles
from tests.training.drawn import RECIPE, clutter, draw_face

GUIDED = [
    {"occlusion": "lower", "share": 0.5},
    {"yaw": 40, "axes": [1, 0.7, 0.3], "share": 0.5, "own": 1, "roll": 10, "sunglasses": 0.2},
    {"yaw": 40, "axes": [1, 0.7, 0.3], "occlusion": "upper", "share": 0.3},
]


def assert_same(one, other):
    for a, b in zip(one.cascades, other.cascades, strict=True):
        assert a.shares(b)
        np.testing.assert_equal((a.thresholds, a.available, a.calibration), (b.thresholds, b.available, b.calibration))


def hit_rate(detector, yaw=0):
    rng, found = np.random.default_rng(5), 0
    for _ in range(20):
        image = clutter((120, 160), rng)
        box, _ = draw_face(image, rng.integers(45, 75, 2), rng.uniform(30, 70), yaw, rng)
        found += f_overlap(detector.detect(image).boxes[:1], np.array([box])).sum() > 0.7
    return found / 20


def test_a_trained_model_finds_new_faces(trained):
    assert hit_rate(Detector(trained, min_score=0)) >= 0.9
    assert not trained.with_name("model.npz.checkpoint").exists()


def test_each_tree_reads_only_its_subwindow(trained):
    for model in load_model(trained), load_model("default"):
        weak = model.main.weak
        corner, size = weak.subwindows[:, None, :2], weak.subwindows[:, None, 2:]
        assert ((2 * weak.cells[..., :2] >= corner) & (2 * weak.cells[..., :2] < corner + size)).all()


def test_the_command_gives_the_same_model_and_reports_each_level(surveil, folder, trained, tmp_path):
    result = surveil("train", "again.npz", "--recipe", folder / "recipe.yaml")
    assert (result.status, result.out) == (0, "")
    assert "Level  1" in result.err
    assert "Stopped after level" in result.err
    assert_same(load_model(tmp_path / "again.npz"), load_model(trained))
    assert str(folder) not in json.dumps(load_model(trained).card)


@pytest.mark.parametrize("levels", [2, 4])
def test_an_interrupted_run_resumes_to_the_same_model(folder, tmp_path, monkeypatch, caplog, levels):
    recipe = Recipe.parse(RECIPE | {"derived": GUIDED, "refit": True}).located(folder)
    if not (whole := folder / "guided.npz").exists():
        build.build(recipe, whole)

    def save_and_die(model, path):
        save_model(model, path)
        if model.main.depth == levels:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(build, "save_model", save_and_die)
        build.build(recipe, tmp_path / "model.npz")
    with pytest.raises(ValueError, match="another recipe"):
        build.build(recipe.model_copy(update={"seed": 1}), tmp_path / "model.npz")
    with caplog.at_level(logging.INFO, "surveil"):
        resumed = build.build(recipe, tmp_path / "model.npz")
    assert f"Resuming after level {levels}" in caplog.text
    assert_same(resumed, load_model(whole))
    assert hit_rate(Detector(resumed, min_score=0), yaw=50) >= 0.9


def test_a_verifier_learns_to_tell_faces(folder, tmp_path):
    pytest.importorskip("torch")
    recipe = Recipe.parse(RECIPE | {"verifier": {"rounds": 2, "steps": 30, "tiles": 500}}).located(folder)
    model = build.build(recipe, tmp_path / "model.npz")
    assert model.verifier["blend"][0] > 0.1
    assert hit_rate(Detector(tmp_path / "model.npz")) >= 0.8


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--backgrounds", "{}/backgrounds"], 2, "no faces"),
        (["--faces", "{}/faces.json"], 2, "no backgrounds"),
        (["--faces", "{}/faces.json", "--backgrounds", "nowhere"], 1, "nowhere: no such folder"),
        (["--faces", "outside.json", "--backgrounds", "{}/backgrounds"], 1, "lies outside the picture"),
        (["--faces", "few.json", "--backgrounds", "{}/backgrounds"], 1, "at least 20"),
        (["--recipe", "{}/recipe.yaml", "--detection", "2"], 2, "detection"),
        (["--recipe", "typo.yaml"], 2, "typo.yaml: levles: unknown setting"),
    ],
)
def test_bad_data_is_named_before_training_starts(surveil, folder, tmp_path, arguments, status, cause):
    cv2.imwrite("a.png", oracles.texture((50, 50)))
    for name, box in ("outside", [90, 0, 20, 20]), ("few", [5, 5, 20, 20]):
        labels = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": [{"image_id": 1, "bbox": box}]}
        (tmp_path / f"{name}.json").write_text(json.dumps(labels))
    (tmp_path / "typo.yaml").write_text("levles: []")
    result = surveil("train", "model.npz", *(argument.format(folder) for argument in arguments))
    assert result.status == status
    assert cause in result.err
    assert result.err.count("\n") == 1
    assert not list(tmp_path.glob("model*"))


def test_yaw_is_read_from_the_points_and_mirrors(recipe):
    faces = load_faces(recipe.faces, 0.1)
    yaws = faces.poses()[0]
    assert (np.sign(yaws) == np.sign(faces.points[:, 2, 0] - 32)).all()
    assert np.abs(yaws).max() == pytest.approx(60, abs=3)
    assert faces.mirrored(np.ones(len(faces), bool)).poses()[0] == pytest.approx(-yaws)


def test_a_stump_takes_the_split_of_least_z():
    rng, learner = np.random.default_rng(0), TreeLearner()
    features, faces = rng.integers(0, 256, (400, 4096), np.uint8), rng.integers(0, 2, 400, np.uint8)
    tree = learner.grow(features, faces, np.array([[4, 2, 2, 4]], np.int16), Level(size=1, depth=1), rng)

    def z(right):
        return sum(np.sqrt(((faces[side] == 1).sum() + 2) * ((faces[side] == 0).sum() + 2)) for side in (right, ~right))

    columns = features.reshape(-1, 16, 16, 16)[:, 1:3, 2].reshape(400, -1).T
    assert z(learner.partition(tree, features) > 0) == pytest.approx(
        min(z(column > split) for column in columns for split in range(3, 256, 4))
    )
    assert (tree.splits[0, 1:] == NEVER).all()


@pytest.mark.parametrize("rotation", [Rotation(), Rotation(35, 10)])
def test_the_learner_sees_what_the_detector_will(rotation):
    patches = np.stack([oracles.texture((48, 48), seed) for seed in range(30)])
    learner, weak = TreeLearner(), oracles.random_cascade().weak[[20]]
    blocks = learner.partition(weak, learner.describe(patches, rotation))
    np.testing.assert_array_equal(weak.leaves[0, blocks] / 64, weak_values(weak.moved(rotation), patches)[0])
