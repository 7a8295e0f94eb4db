"""On drawn faces, with a small share of the samples."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from surveil.cascade.patches import trace
from surveil.cascade.storage import load_model
from surveil.cli.experiments import NAMES
from surveil.evaluation.sets import LabelledSet
from surveil.experiments import missing, poses, trials
from surveil.experiments.lab import Lab
from surveil.experiments.occlusions import performance_map
from surveil.experiments.programme import EXPERIMENTS
from surveil.training import adaptation, scores
from tests.training.conftest import folder, recipe, trained  # noqa: F401
from tests.training.drawn import clutter, draw_face

YAWS = (-60, -45, -30, 30, 45, 60)


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("sets"), np.random.default_rng(5)
    for name in "cmu", "masks", "sunglasses", "pose", "doorway/img1":
        (root / name).mkdir(parents=True)
        images, annotations = [], []
        for number, yaw in enumerate(YAWS if name == "pose" else [0] * 6):
            picture = clutter((90, 120), rng)
            box, _ = draw_face(picture, (40, 45), 36, yaw, rng)
            cv2.imwrite(str(root / name / f"{number}.png"), picture)
            images.append({"id": number, "file_name": f"{number}.png"})
            annotations.append({"image_id": number, "bbox": box, "attributes": {"yaw": yaw}})
        (root / name / "labels.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    rows = (f"{n + 1},{n // 3},{','.join(map(str, one['bbox']))}\n" for n, one in enumerate(annotations))
    (root / "doorway" / "gt.txt").write_text("".join(rows))
    return root


@pytest.fixture
def experiments(surveil, sets, folder, trained, monkeypatch):  # noqa: F811
    monkeypatch.setattr(missing, "PERCENTS", (50,))
    for module in adaptation, scores:
        monkeypatch.setattr(module, "FACES", 300)
    given = "--model", trained, "--recipe", folder / "recipe.yaml", "--sample", "0.05", "--axes", "0.5", "0.7", "0.3"
    return lambda *more, sets=sets: surveil("experiments", sets, *given, *more)


def table(name, index=0):
    return {
        row[0]: row[1:] for row in json.loads(Path(f"experiments/{name}.json").read_text())["tables"][index]["rows"]
    }


def test_all_run_and_a_second_call_measures_nothing(experiments, monkeypatch):
    Path("peer.jsonl").write_text(json.dumps({"source": "img1", "frame": 0, "faces": [{"box": [22, 25, 36, 40]}]}))
    first = experiments("--baseline", "peer.jsonl")
    assert first.status == 0, first.err
    assert tuple(EXPERIMENTS) == NAMES and all(f"## {name}\n" in first.out for name in NAMES)
    assert {path.stem for path in Path("experiments").glob("*.png")} == set(NAMES) - {"times"}
    assert len(table("costs")) == 9 and table("costs")["P_boost, TP_cost"] == table("posteriors")["P_boost"]
    assert table("occlusions")["cascade"][-1] > 80 and table("poses", 1)["MaMcCascade"][-1] > 0
    assert table("scene")["baseline: peer"] == pytest.approx([100 / 6, 0, 1])
    assert np.bincount(load_model(Path("experiments/measured/three-levels.npz")).main.levels).tolist() == [5, 10, 25]
    specific = load_model(Path("experiments/measured/nine-levels-trained-for-lower.npz")).main
    assert specific.available.all() and (specific.weak.subwindows[:, [1, 3]].sum(axis=1) <= 16).all()

    monkeypatch.setattr(Lab, "data", None)
    monkeypatch.setattr(Lab, "outcome", None)
    monkeypatch.setattr(trials, "judge", None)
    assert experiments("--baseline", "peer.jsonl").out == first.out
    other = experiments("--seed", "9")
    assert other.status == 2 and "another recipe" in other.err


def test_a_missing_set_is_named_before_any_work(experiments, tmp_path):
    done = experiments("--only", "map", "--only", "poses", sets=tmp_path)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1) and "no set pose" in done.err


def test_faces_that_turn_left_are_mirrored_with_their_boxes(sets):
    whole = LabelledSet.of_pictures("pose", sets / "pose")
    turned = poses.turned_set(Lab(None, None, lambda _: whole, None), 45)
    (left, right), original = turned.pictures(), list(whole.pictures())
    assert np.array_equal(left, original[1][:, ::-1]) and np.array_equal(right, original[4])
    assert [one.boxes[0, 0] + one.boxes[0, 2] / 2 for one in turned.labels] == pytest.approx([80, 40])


@pytest.mark.parametrize(("percent", "counts"), [(0, [0, 0, 0]), (30, [1, 3, 7]), (50, [2, 5, 12]), (60, [3, 6, 15])])
def test_eight_choices_of_the_missing(percent, counts):
    levels = np.repeat(np.arange(3), trials.SIZES)
    masks = trials.choices(levels, percent, np.random.default_rng(0))
    assert [np.bincount(levels, mask).tolist() for mask in masks] == [counts] * 8


def test_a_trial_against_a_walk_through_the_levels(trained):  # noqa: F811
    cascade, rng = load_model(trained).main.first(3), np.random.default_rng(0)
    side = cascade.weak.geometry.patch
    patches = np.array([clutter((side, side), rng) for _ in range(120)])
    values = trace(cascade, patches)[0]
    cascade.thresholds[:] = np.quantile(values, 0.3, axis=0)
    passed = [next((i for i, value in enumerate(row) if value < cascade.thresholds[i]), 3) for row in values]
    _, true, false, levels = trials.judge(cascade, patches.reshape(60, 2, side, side), patches)
    assert true == pytest.approx(100 * np.mean([3 in passed[i : i + 2] for i in range(0, 120, 2)]))
    assert (false, levels) == pytest.approx((100 * passed.count(3) / 120, np.mean([min(n + 1, 3) for n in passed])))


def test_the_performance_map_adds_each_rate_over_its_subwindow():
    cells = performance_map(np.array([[0, 0, 2, 1], [1, 0, 1, 2]]), np.array([0.6, 0.9]), 2)
    assert cells == pytest.approx(np.array([[0.4, 1], [0, 0.6]]))
