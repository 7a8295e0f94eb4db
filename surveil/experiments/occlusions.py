"""Scarves and sunglasses, the performance map, and the real-life scene (section 6.4)."""

import logging
from dataclasses import replace

import numpy as np

from surveil.cascade.model import Cascade, Model
from surveil.cascade.patches import weak_values
from surveil.datasets.mot import PERSON
from surveil.evaluation.groups import by_attribute
from surveil.evaluation.matching import NEVER, Criterion
from surveil.evaluation.outcome import Outcome
from surveil.evaluation.plots import Chart, Series
from surveil.evaluation.recorded import as_found, read_recorded
from surveil.evaluation.tables import Table
from surveil.experiments.lab import Findings, Lab, missing_share, together
from surveil.training.mining import draw
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

SETS = {"lower": "masks", "upper": "sunglasses"}
MAP_SAMPLES = 4000  # of each class
SCENE_RATE = 0.1  # false positives per frame, when no baseline sets their number


def with_evidence(lab: Lab, *occlusions: str) -> Model:
    return lab.joined(lab.model.main, *(lab.mccascade(Derived(occlusion=name)) for name in occlusions or SETS))


def occlusions(lab: Lab) -> Findings:
    """Figures 17 and 18a, and the naive approach beside them."""
    main, parts, missing = lab.model.main, [], []
    for occlusion, name in SETS.items():
        cascade = lab.mccascade(Derived(occlusion=occlusion))
        models = {
            "cascade": lab.joined(main),
            "naive": lab.joined(replace(main.without(~cascade.available), box=cascade.box)),
            "McCascade": lab.joined(cascade),
            "McCascades + evidence": with_evidence(lab),
        }
        parts.append(lab.compare(lab.sampled(lab.open_set(name)), models))
        missing.append([occlusion, cascade.posterior, missing_share(cascade)])
    return together([*parts, Findings([Table("The McCascades", ["occlusion", "posterior", "missing, %"], missing)])])


def classification_rates(cascade: Cascade, faces: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of both classes that each weak classifier gets right by its sign."""
    true, false = (weak_values(cascade.weak, patches) > 0 for patches in (faces, others))
    return (true.mean(axis=1) + 1 - false.mean(axis=1)) / 2


def performance_map(subwindows: np.ndarray, rates: np.ndarray, side: int) -> np.ndarray:
    """Equation 23, scaled to a highest value of 1."""
    total = np.zeros((side, side))
    for (x, y, width, height), rate in zip(subwindows.tolist(), rates, strict=True):
        total[y : y + height, x : x + width] += rate
    return total / total.max()


def performance(lab: Lab) -> Findings:
    """Figure 18b, on held-out training faces and backgrounds."""
    main = lab.model.main
    geometry, subwindows = main.weak.geometry, main.weak.subwindows

    def measure() -> list[float]:
        data, count = lab.data, lab.count(MAP_SAMPLES, 200)
        rng = data.random(21)
        faces = data.renderer(geometry).render(data.recipe.main, count, True, rng).patches
        others = draw(geometry, data.pictures(rng, held_out=True), count, rng).patches
        return classification_rates(main, faces, others).tolist()

    rates = np.array(lab.notebook.figures("classification rates", measure))
    cells = performance_map(subwindows, rates, geometry.window)
    middle = (main.box[1] + main.box[3] / 2) * geometry.window
    above, upper = subwindows[:, 1] + subwindows[:, 3] / 2 < middle, cells[: round(middle)].sum() / cells.sum()
    rows = [
        [name, int(half.sum()), 100 * float(rates[half].mean()) if half.any() else None, 100 * float(share)]
        for name, half, share in (("upper", above, upper), ("lower", ~above, 1 - upper))
    ]
    header = ["half of the face", "weak classifiers", "mean classification rate, %", "share of the map, %"]
    series = [Series(str(y), list(range(len(row))), row.tolist()) for y, row in enumerate(cells)]
    return Findings([Table("Performance map", header, rows)], [Chart("Performance map", "pixels", series, "map")])


def scene(lab: Lab) -> Findings:
    """Figure 21: each detector at the baseline's number of false positives."""
    whole = lab.open_set("doorway")
    results, allowed = {}, int(SCENE_RATE * len(whole))

    def rates(outcome: Outcome, threshold: float) -> dict:
        people = {person: group.recall for person, group in by_attribute(outcome, PERSON, threshold).items()}
        return {"people": people, "false": outcome.false_positives(threshold)}

    if lab.baseline:
        outcome = Outcome.judge(whole, map(as_found, read_recorded(lab.baseline, whole)), Criterion())
        results[lab.baseline.stem], allowed = rates(outcome, NEVER), len(outcome.false.scores)
    for name, model in ("cascade", lab.joined(lab.model.main)), ("McCascades + evidence", with_evidence(lab)):

        def measure(name: str = name, model: Model = model) -> dict:
            log.info("Scanning %s: %s", whole.name, name)
            outcome = lab.outcome(model, whole)
            return rates(outcome, outcome.threshold_for(allowed))

        results[name] = lab.notebook.figures(f"scene {allowed} {name}", measure)
    series = [Series(name, list(one["people"]), list(one["people"].values())) for name, one in results.items()]
    rows = [
        [one.name, results[one.name]["false"], float(np.mean(one.y)), min(one.y), list(one.y).count(0)]
        for one in series
    ]
    header = ["detector", "false positives", "mean rate, %", "worst person, %", "people never found"]
    return Findings(
        [Table(f"{whole.name}: by person", header, rows)], [Chart(f"{whole.name}: by person", "", series, "bars")]
    )
