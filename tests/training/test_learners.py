"""LogitBoost, discrete AdaBoost, plain levels, and the learners of the papers' families."""

import numpy as np
import pytest
import yaml

from surveil import Detector, demo
from surveil.boxes import centres
from surveil.cascade import lookups
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.patches import trace, weak_values
from surveil.cascade.storage import load_model
from surveil.cascade.variants import MASKS, Variant
from surveil.resources import ASSETS
from surveil.training import logitboost
from surveil.training.boosting import Head, Samples, block_odds
from surveil.training.covariance_learner import CovarianceLearner
from surveil.training.learner import learner_for
from surveil.training.lookup_learner import LookupLearner
from surveil.training.recipe import Derived, Level, Recipe, read_recipe
from surveil.training.trainer import booster_for
from tests import oracles
from tests.families import cascade_of, covariance_vector, lookup_block
from tests.training.drawn import RECIPE
from tests.training.test_train import hit_rate

COVARIANCE = RECIPE | {
    "family": "covariance",
    "nested": False,
    "candidates": 8,
    "levels": [{"least": 6, "size": 20, "detection": 0.998, "false_positive": 0.5, "measured_on": "training"}] * 3,
    "derived": [{"occlusion": "lower"}, {"yaw": 40, "axes": [1, 0.7, 0.3]}],
}
NESTED = RECIPE | {
    "family": "lookups",
    "candidates": 60,
    "search": {"levels": 1},
    "levels": [
        {"size": 4, "shrinkage": 1},
        {"size": 12, "false_positive": 0},
        {"size": 24, "features": "modified_census", "false_positive": 0},
    ],
}


def two_classes(side, count=150):
    """Textures, of which the second half is darker in the top left."""
    patches = np.array([oracles.texture((side, side), seed) for seed in range(2 * count)])
    patches[count:, :8, :8] //= 2
    return patches[count:], patches[:count]


def head_of(learner, faces, others, variant):
    groups = [
        Samples(learner.describe(patches, variant.rotation), np.zeros(len(patches)), np.ones(len(patches), np.float32))
        for patches in (faces, faces[:20], others)
    ]
    return Head(Derived(share=1), variant, *groups)


def test_the_working_response_is_friedmans_until_it_would_grow_too_large():
    sums = np.array([-3, -0.3, 0, 2])
    p = np.exp(sums) / (np.exp(sums) + np.exp(-sums))
    for label, y in (1, 1), (-1, 0):
        z, w = logitboost.working_response(sums, label)
        assert z == pytest.approx(((y - p) / (p * (1 - p))).clip(-4, 4))
        assert z * w == pytest.approx(y - p)


def test_a_logitboost_step_is_half_the_best_least_squares_fit(monkeypatch):
    learner, (faces, others) = CovarianceLearner(), two_classes(26)
    subwindows = np.array([[12, 12, 8, 8], [2, 2, 10, 10], [14, 0, 6, 6], [0, 16, 6, 6]], np.int16)
    monkeypatch.setattr(learner, "propose", lambda count, rng: subwindows)
    booster = booster_for(learner, [head_of(learner, faces, others, Variant())], 4, np.random.default_rng(0))
    weak = booster.boost(0, Level(size=1, shrinkage=1))
    vectors = np.array([covariance_vector(patch, subwindows[1]) for patch in (*faces, *others)])
    ridge = np.sqrt(logitboost.RIDGE * len(vectors)) * np.eye(36)
    responses = np.concatenate([np.repeat([2, -2], 150), np.zeros(36)])
    assert weak.subwindows.tolist() == [subwindows[1].tolist()]
    np.testing.assert_allclose(
        weak.weights[0], np.linalg.lstsq(np.vstack([vectors, ridge]), responses)[0] / 2, atol=2e-3
    )


@pytest.mark.parametrize(
    ("learner", "turn"), [(CovarianceLearner(), Rotation(30, 10)), (LookupLearner(), Rotation())], ids=["logit", "ada"]
)
def test_each_heads_sums_are_what_its_cascade_will_give(learner, turn):
    faces, others = two_classes(learner.family.geometry.patch)
    heads = [head_of(learner, faces, others, one) for one in (Variant(), Variant("lower", MASKS["lower"], turn))]
    weak = booster_for(learner, heads, 10, np.random.default_rng(0)).boost(0, Level(size=12, least=12))
    assert len(weak) == 12
    for head in heads:
        cascade = head.variant.apply(cascade_of(weak, 1, 0))
        assert cascade.available.sum() >= 6
        np.testing.assert_allclose(head.others.sums, trace(cascade, others)[1][:, 0], atol=1e-4)
        assert head.faces.sums.mean() > head.others.sums.mean() + 1


def test_block_values_on_a_worked_example():
    totals = np.array([[0.4, 0.1, 0], [0.1, 0.4, 0]])
    assert block_odds(totals, False) == pytest.approx(np.log([1 / 4, 4, 1]), abs=1e-2)
    assert block_odds(totals, True) == pytest.approx(np.log(0.8 / 0.2) * np.array([-1, 1, -1]), abs=1e-2)


@pytest.mark.parametrize("discrete", [False, True])
def test_the_look_up_learner_takes_the_least_z_or_error(discrete):
    learner, patches = LookupLearner(), np.concatenate(two_classes(24))
    faces, rng = np.repeat(np.uint8([1, 0]), 150), np.random.default_rng(0)
    subwindows = np.array([[x, y, 6, 6] for x in (0, 5, 12) for y in (0, 5, 12)], np.int16)
    level = Level(size=1, features="modified_census", discrete=discrete)
    weak = learner.grow(learner.describe(patches, Rotation()), faces, subwindows, level, rng)

    def cost(subwindow):
        blocks = np.array([lookup_block(patch, subwindow, lookups.MODIFIED_CENSUS) for patch in patches])
        plus, minus = (np.bincount(blocks[faces == label], minlength=512) for label in (1, 0))
        return np.minimum(plus, minus).sum() if discrete else np.sqrt((plus + 1) * (minus + 1)).sum()

    assert cost(weak.subwindows[0]) == min(map(cost, subwindows))
    weak, values = learner.assign(weak, rng.normal(size=512))
    blocks = learner.partition(weak, learner.describe(patches, Rotation()))
    np.testing.assert_array_equal(values[blocks], weak_values(weak, patches)[0])


@pytest.fixture
def train(surveil, folder, tmp_path):
    def run(recipe, *flags):
        (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
        result = surveil("train", "model.npz", "--recipe", "recipe.yaml", "--data", folder, *flags)
        assert result.status == 0, result.err
        return load_model(tmp_path / "model.npz")

    return run


def test_a_covariance_cascade_and_its_mccascades(train):
    model = train(COVARIANCE)
    assert [(one.nested, one.posterior) for one in model.cascades] == [(False, "sum"), *[(False, "boost")] * 2]
    assert np.bincount(model.main.levels).min() >= 6
    assert hit_rate(Detector(model, min_score=0)) >= 0.9


def test_a_nested_cascade_has_rectangles_then_the_census_and_a_search(train):
    model = train(NESTED)
    assert ((model.main.weak.kinds == lookups.MODIFIED_CENSUS) == (model.main.levels == 2)).all()
    assert model.main.nested
    assert model.search.slack > 0
    assert hit_rate(Detector(model, min_score=0)) >= 0.9


def test_the_shipped_nested_model_can_be_adapted_and_keeps_its_search(surveil, folder, tmp_path):
    (tmp_path / "few.yaml").write_text("mined_pictures: 3")
    data = "--faces", folder / "faces.json", "--backgrounds", folder / "backgrounds", "--recipe", "few.yaml"
    assert surveil("adapt", "scarf.npz", "--model", "nested", "--occlusion", "lower", *data).status == 0
    model = load_model(tmp_path / "scarf.npz")
    assert ([one.title for one in model.cascades], model.search) == (["main", "lower"], load_model("nested").search)


@pytest.mark.parametrize("name", ["covariance", "nested"])
def test_the_papers_models_come_from_their_recipes_and_find_a_real_face(name):
    recipe = Recipe.parse(read_recipe(ASSETS / "models" / f"{name}.yaml"))
    assert Recipe.parse(load_model(name).card["recipe"]).portable() == recipe.portable()
    faces = Detector(name).detect(demo.draw(0))
    assert centres(faces.boxes[0]) == pytest.approx((150, 111), abs=8)


def test_the_tutorials_other_choices_are_options(train):
    model = train(NESTED, "--discrete", "--plain-census", "--plain-levels")
    assert not model.main.nested
    assert ((model.main.weak.kinds == lookups.CENSUS) == (model.main.levels == 2)).all()
    assert (np.ptp(np.abs(model.main.weak.values), axis=1) == 0).all()
    assert hit_rate(Detector(model, min_score=0)) >= 0.7


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"family": "covariance", "levels": [{"size": 1, "discrete": True}]}, "LogitBoost"),
        ({"levels": [{"size": 1, "features": "census"}]}, "for the lookups family"),
        ({"levels": [{"size": 1, "least": 2}]}, "above `size`"),
        ({"family": "lookups", "derived": [{"yaw": 30, "share": 1}]}, "cannot give a pose a share"),
        ({"task": "attribute"}, "go together"),
    ],
)
def test_settings_that_do_not_fit_the_family_are_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        learner_for(Recipe.parse(changes))
