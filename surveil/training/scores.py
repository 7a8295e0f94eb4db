"""One scale for the scores of all cascades and the verifier, fitted on held-out faces and backgrounds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from surveil.boxes import f_overlap
from surveil.cascade.model import Cascade, Model
from surveil.cascade.patches import trace
from surveil.detection.detector import Detector, log_odds
from surveil.detection.merging import BOX, LOGIT
from surveil.detection.scan import Scanner
from surveil.detection.verifier import FEWEST, Verifier, shortlist
from surveil.training.augmentation import similarity, warp, warp_boxes
from surveil.training.backgrounds import Background
from surveil.training.data import TrainingData
from surveil.training.faces import TILE
from surveil.training.logistic import fit_slopes
from surveil.training.mining import MIN_FACE, mine
from surveil.training.verifier_samples import candidates

FACE_WINDOWS = 3e-6  # the share of windows that are faces, in the pictures for which a cascade's odds are true
FACES = 4000


def calibrate_cascades(model: Model, data: TrainingData) -> Model:
    """Give each cascade that was boosted its place on the scale."""
    for cascade in model.cascades:
        derived = data.recipe.entry_for(cascade)
        faces, _ = data.renderer(cascade.weak.geometry).render(derived, FACES, True, data.random(6))
        model = model.including(calibrate_score(model, cascade, faces, derived.prior, data))
    return model


def calibrate_score(model: Model, cascade: Cascade, faces: np.ndarray, prior: float, data: TrainingData) -> Cascade:
    """Platt's scaling of the last sum to the log-odds that a window is a face, with `prior` for this cascade's kind."""
    rng = data.random(5)
    others = mine(Model((cascade,), model.scales_per_octave), data.pictures(rng, held_out=True), [FACES], 1, rng)[0]
    judged, sums = trace(cascade, faces)
    true = sums[(judged >= cascade.thresholds).all(axis=1), -1]
    false_weights = others.counts * others.rate / max(others.counts.sum(), 1) / FACE_WINDOWS / prior
    weights = np.concatenate([np.full(len(true), 1 / len(faces)), false_weights])
    values = np.concatenate([true, others.sums])[:, None]
    slope, offset = fit_slopes(values, np.arange(len(values)) < len(true), weights)
    return replace(cascade, calibration=(slope, offset + model.card.get("shift", 0)))


def calibrate_merged(model: Model, data: TrainingData) -> Model:
    """Blend the verifier with the cascades, and put a score of 0.5 at the recipe's false positives per picture."""
    shift = -_operating_point(model, data, verify=False)
    cascades = (replace(one, calibration=(one.calibration[0], one.calibration[1] + shift)) for one in model.cascades)
    model = replace(model, cascades=tuple(cascades), card={**model.card, "shift": model.card.get("shift", 0) + shift})
    if not model.verifier:
        return model
    blend = np.array(_fit_blend(model, data), np.float32)
    blend[2] -= _operating_point(replace(model, verifier={**model.verifier, "blend": blend}), data, verify=True)
    return replace(model, verifier={**model.verifier, "blend": blend})


def _operating_point(model: Model, data: TrainingData, verify: bool) -> float:
    """The log-odds that so many false positives exceed; never below even odds when there are too few to tell."""
    detector, false = Detector(model, verify=verify, min_face=MIN_FACE, min_score=0, threads=1), []
    for picture in data.held_out:
        faces = detector.detect(picture.image)
        false += faces.scores[picture.is_clear(faces.boxes)].tolist()
    allowed = int(data.recipe.false_positives * len(data.held_out))
    if allowed >= len(false):
        return min([0.0, *log_odds(np.array(false))])
    return float(log_odds(np.sort(false)[-1 - allowed]))


def _fit_blend(model: Model, data: TrainingData) -> list[float]:
    scanner, verifier = Scanner(model), Verifier(model.verifier)
    rows = []
    for is_face, pictures in (False, data.held_out), (True, _portraits(data)):
        for picture, octaves, merged in candidates(scanner, pictures):
            listed = merged[: shortlist(merged, FEWEST)]
            seen = verifier.look(octaves, listed)
            boxes = seen[:, BOX]
            chosen = f_overlap(boxes, picture.boxes).max(axis=1) > 0.6 if is_face else picture.is_clear(boxes)
            found = np.column_stack([seen[:, LOGIT], listed[:, LOGIT], np.full(len(listed), is_face)])[chosen]
            rows.append(found[:1] if is_face else found)
    table = np.concatenate(rows)
    return fit_slopes(table[:, :2], table[:, 2], np.full(len(table), 1 / max(table[:, 2].sum(), 1)))


def _portraits(data: TrainingData) -> Iterator[Background]:
    """Held-out faces, each as a small picture of its own."""
    rng, faces = data.random(9), data.faces[data.faces.held_out]
    for row in rng.permutation(len(faces))[:FACES]:
        side = int(TILE * rng.uniform(1, 1.5))
        matrix = similarity(np.zeros(2), np.zeros(2), (side / TILE, side / TILE), 0)
        yield Background(
            warp(faces.tiles[row], matrix, (side, side)), warp_boxes(faces.boxes[[row]], matrix), np.zeros(1, bool)
        )
