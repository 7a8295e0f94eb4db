import numpy as np
import pytest

from surveil import Detector
from surveil.cascade.model import Model
from surveil.cascade.patches import trace
from surveil.cascade.storage import load_model
from surveil.training import adaptation, ellipsoid_search
from surveil.training.data import TrainingData
from surveil.training.mining import mine
from surveil.training.recipe import Derived


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(adaptation, "FACES", 600)
    monkeypatch.setattr(adaptation, "OTHERS", 300)
    monkeypatch.setattr(ellipsoid_search, "FACES", 50)
    monkeypatch.setattr(ellipsoid_search, "OTHERS", 500)


def passing(cascade, patches):
    return (trace(cascade, patches)[0] >= cascade.thresholds).all(axis=1).mean()


@pytest.mark.parametrize("posterior", ["fitted", "sum", "boost", "knn", "comb"])
def test_a_mccascade_keeps_the_covered_faces_that_the_naive_approach_loses(recipe, trained, posterior):
    data, model = TrainingData.load(recipe), load_model(trained)
    derived = Derived(occlusion="lower", posterior=posterior)
    main, cascade = adaptation.adapt(model, derived, data).cascades
    faces, _ = data.renderer(cascade.weak.geometry).render(derived, 500, False, np.random.default_rng(1))
    assert cascade.shares(main) and main.shares(model.main) == (posterior != "fitted")
    assert passing(cascade, faces) > 0.95
    assert passing(cascade, faces) > passing(adaptation.naive_cascade(model, derived), faces)


def test_fitted_leaves_rank_covered_faces_above_more_false_windows_and_change_no_other_cascade(recipe):
    data, rng, model = TrainingData.load(recipe), np.random.default_rng(1), load_model("default")
    derived = Derived(occlusion="lower", detection=(0.9,) * 3)
    adapted, naive = adaptation.adapt(model, derived, data), adaptation.naive_cascade(model, derived)
    adapted.check()
    fitted = adapted.cascades[1]
    faces, _ = data.renderer(fitted.weak.geometry).render(derived, 500, True, rng)
    others = mine(Model((naive,), 3), data.pictures(rng, held_out=True), [2000], 0, rng)[0].patches

    def misranked(cascade):
        true, false = (trace(cascade, patches)[1][:, -1] for patches in (faces, others))
        return (true[:, None] < false).mean()

    assert misranked(fitted) < 0.7 * misranked(naive)
    assert fitted.first(3).rows(fitted.first(3).available).shares(naive.first(3).rows(naive.first(3).available))
    np.testing.assert_array_equal(fitted.weak.cells[fitted.available], naive.weak.cells[naive.available])
    for before, after in zip(model.cascades, adapted.cascades, strict=True):
        assert after is fitted or np.array_equal(trace(before, faces), trace(after, faces))
    assert len(adaptation.adapt(adapted, derived, data).main.weak) == len(adapted.main.weak)


def test_the_command_adds_a_pose_then_a_mask_within_it(surveil, folder, trained):
    data = "--recipe", folder / "recipe.yaml"
    first = surveil("adapt", "a.npz", "--model", trained, "--yaw", -35, *data)
    assert first.status == 0
    assert "Ellipsoid for yaw -35" in first.err
    patch = "--mask", 0, 0, 0.3, 0.3, "--occlusion", "fringe", "--cost", "FP_TP_cost"
    assert surveil("adapt", "b.npz", "--model", "a.npz", "--yaw", -35, *patch, *data).status == 0
    assert surveil("adapt", "b.npz", "--model", "b.npz", "--pitch", 40, *data).status == 0
    titles = {
        mode: [cascade.title for cascade in Detector("b.npz", mode=mode).model.cascades]
        for mode in ("multiview", "full")
    }
    assert titles == {
        "multiview": ["main", "yaw -35", "pitch +40"],
        "full": ["main", "yaw -35", "yaw -35, fringe", "pitch +40"],
    }
    assert surveil("detect", folder / "backgrounds" / "1.png", "--model", "b.npz").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--mask", 0, 0, 1, 0.95], "weak classifiers would remain"),
        (
            ["--yaw", 90],
            "weak classifiers would remain",
        ),
        (["--mask", 0, 0, 2, 1], "within the face's box"),
        (["--occlusion", "hat"], "needs a mask"),
        (["--occlusion", "lower", "--model", "nested", "--posterior", "fitted"], "nested cascade of trees"),
        (["--yaw", 120], "yaw"),
        ([], "nothing to adapt to"),
    ],
)
def test_a_hopeless_variant_is_refused_with_the_reason(surveil, tmp_path, arguments, cause):
    result = surveil("adapt", "out.npz", *arguments)
    assert result.status == 2
    assert cause in result.err
    assert not (tmp_path / "out.npz").exists()
