"""Deriving a McCascade for an occlusion or a pose from a trained model, with no further boosting."""

import logging
from dataclasses import replace

import numpy as np

from surveil.cascade.model import UNCOVERED, Cascade, Model
from surveil.cascade.plan import SELECTOR_LEVELS
from surveil.errors import SettingsError
from surveil.training.data import TrainingData
from surveil.training.ellipsoid_search import search_axes
from surveil.training.fitted import can_fit, fit_leaves
from surveil.training.mccascade import Calibrator
from surveil.training.mining import draw, mine
from surveil.training.recipe import Derived
from surveil.training.scores import calibrate_score

log = logging.getLogger(__name__)

FEWEST_AVAILABLE = 0.15  # share of the weak classifiers
FEWEST_TURNED = 0.5  # the same for a pose, whose remaining ones are also distorted
FACES, OTHERS = 6000, 2000


def mask_in_window(mask: tuple[float, ...], box: tuple[float, ...]) -> tuple[float, ...]:
    """From shares of the face's `box` to shares of the window. What reaches the box's edge goes on to the window's."""
    low, high = np.array(mask[:2]), np.add(mask[:2], mask[2:])
    if not ((low >= 0) & (low < high) & (high <= 1 + 1e-6)).all():
        raise SettingsError("a mask is x, y, width and height within the face's box, whose sides count as 1")
    low, high = np.where(low > 0, box[:2] + low * box[2:], 0), np.where(high < 1 - 1e-6, box[:2] + high * box[2:], 1)
    return tuple(np.concatenate([low, high - low]).tolist())


def naive_cascade(model: Model, derived: Derived) -> Cascade:
    """What is left of the model's cascade for that pose, or else of the main one. Refuses if it is too little."""
    source, variant = model.main, derived.variant
    for first, *_ in model.views()[1:]:
        if derived.occlusion != UNCOVERED and (first.rotation.yaw, first.rotation.pitch) == (
            derived.yaw,
            derived.pitch,
        ):
            source, variant = first, replace(variant, rotation=first.rotation).within_pose()
    cascade = variant.apply(source)
    if cascade.title == model.main.title:
        raise SettingsError("nothing to adapt to: give an occlusion, a yaw or a pitch")
    if derived.posterior == "fitted" and not can_fit(source):
        raise SettingsError("posterior: only a nested cascade of trees can have the fitted one")
    left, had = cascade.available.sum(), source.available.sum()
    fewest = FEWEST_TURNED if derived.occlusion == UNCOVERED else FEWEST_AVAILABLE
    if left < fewest * had:
        raise SettingsError(
            f"{cascade.title}: only {left} of {had} weak classifiers would remain, and {fewest:.0%} are needed;"
            " choose a smaller mask or angle"
        )
    try:
        model.including(cascade).check()
    except ValueError as error:
        raise SettingsError(f"{cascade.title}: {error}") from None
    if not cascade.available[cascade.levels < SELECTOR_LEVELS].any():
        raise SettingsError(f"{cascade.title}: no weak classifier of the first levels would remain")
    return cascade


def adapt(model: Model, derived: Derived, data: TrainingData) -> Model:
    """The model with one more cascade. Its thresholds and score scale come from held-out faces."""
    naive, renderer = naive_cascade(model, derived), data.renderer(model.main.weak.geometry)
    can_turn = not naive.rotation or renderer.has_faces_for(derived)
    joins_a_view = derived.occlusion != UNCOVERED and any(one.rotation == naive.rotation for one in model.cascades)
    if naive.rotation:
        searched = can_turn and not derived.axes and not joins_a_view
        axes = search_axes(model.main, derived, data) if searched else naive.rotation.axes
        derived = derived.model_copy(update={"axes": axes})
        naive = naive_cascade(model, derived)
    if can_turn:
        faces, box = renderer.render(derived, FACES, True, data.random(6))
        judge = naive = replace(naive, box=box)
    else:
        log.info("Too few faces have that pose, so upright ones set the thresholds, as in the paper")
        upright = derived.model_copy(update={"yaw": 0, "pitch": 0, "yaws": None})
        faces, _ = renderer.render(upright, FACES, True, data.random(6))
        judge = derived.variant.apply(model.main)
        judge = replace(judge, weak=model.main.weak)
    estimate = derived.posterior or ("fitted" if can_fit(judge) else "sum" if judge.nested else "boost")
    thresholds = calibrator(model, derived, faces, data)
    cascade = thresholds.calibrate(judge, "sum" if estimate == "fitted" else estimate, derived.cost, derived.k)
    if estimate == "fitted" and can_turn:
        cascade = thresholds.calibrate(fit_leaves(model, cascade, derived, data), "sum", derived.cost)
    cascade = calibrate_score(model, cascade, faces, derived.prior, data)
    cascade = replace(cascade, weak=cascade.weak if can_turn else model.main.weak.moved(naive.rotation))
    log.info("Derived %s with %d weak classifiers", cascade.title, cascade.available.sum())
    return model.including(cascade)


def refit(model: Model, data: TrainingData) -> Model:
    """Give the cascades that were boosted the fitted posterior too: it also mends what boosting's greed has left."""
    for index in range(len(model.cascades)):
        cascade = model.cascades[index]
        derived, count = data.recipe.entry_for(cascade), max(data.recipe.positives // 5, 100)
        faces, _ = data.renderer(cascade.weak.geometry).render(derived, count, True, data.random(11))
        fitted = fit_leaves(model, cascade, derived, data)
        model = model.including(calibrator(model, derived, faces, data).calibrate(fitted, "sum"))
    return model


def calibrator(model: Model, derived: Derived, faces: np.ndarray, data: TrainingData) -> Calibrator:
    """Algorithm 1 with the recipe's goals, bootstrapping on the training backgrounds."""
    rng, levels = data.random(7), data.recipe.levels

    def bootstrap(cascade: Cascade | None) -> np.ndarray:
        if cascade is None:
            return rng.permutation(draw(model.main.weak.geometry, data.pictures(rng), OTHERS, rng).patches)
        so_far = Model((cascade,), model.scales_per_octave)
        return rng.permutation(mine(so_far, data.pictures(rng), [OTHERS], 0, rng)[0].patches)

    chosen = [levels[min(index, len(levels) - 1)] for index in range(model.main.depth)]
    return Calibrator(
        faces, bootstrap, [(derived.detection_goal(i, one), one.false_positive) for i, one in enumerate(chosen)]
    )
