"""Scarves and sunglasses, the performance map, and the real-life scene (section 6.4)."""

import logging
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np

from surveil.cascade.model import Cascade, Model
from surveil.cascade.patches import weak_values
from surveil.cascade.variants import Rectangle
from surveil.datasets.mot import PERSON
from surveil.evaluation.groups import by_attribute
from surveil.evaluation.matching import Criterion
from surveil.evaluation.outcome import Outcome
from surveil.evaluation.plots import Chart, Series
from surveil.evaluation.recorded import as_found, read_recorded
from surveil.evaluation.tables import Cell, Table
from surveil.experiments.lab import Findings, Lab, missing_share, together
from surveil.training.mining import draw
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

SETS = {"lower": "masks", "upper": "sunglasses"}
THIRDS: dict[str, Rectangle] = {"lower": (0, 2 / 3, 1, 1 / 3), "upper": (0, 0, 1, 1 / 3)}  # the paper's masks, figure 6
MAP_SAMPLES = 4000  # of each class
SCENE_RATE = 0.1  # false positives per frame


def with_evidence(lab: Lab, *occlusions: str) -> Model:
    return lab.joined(lab.model.main, *(lab.mccascade(Derived(occlusion=name)) for name in occlusions or SETS))


def occlusions(lab: Lab) -> Findings:
    """Figures 17 and 18a, with our masks and with the paper's, and the naive approach beside them."""
    main, parts = lab.model.main, []
    missing: list[list[Cell]] = []
    thirds = {side: lab.mccascade(Derived(occlusion=f"{side}-third", mask=mask)) for side, mask in THIRDS.items()}
    for occlusion, name in SETS.items():
        cascade = lab.mccascade(Derived(occlusion=occlusion))
        naive = Derived(occlusion=occlusion).variant.apply(main)
        models = {
            "cascade": lab.joined(main),
            "naive": lab.joined(replace(naive, occlusion=main.occlusion, box=cascade.box)),
            "McCascade": lab.joined(cascade),
            "McCascades + evidence": with_evidence(lab),
            "McCascade, a third": lab.joined(thirds[occlusion]),
            "thirds + evidence": lab.joined(main, *thirds.values()),
        }
        parts.append(lab.compare(lab.sampled(lab.open_set(name)), models))
        for one, left in (cascade, naive), (thirds[occlusion], thirds[occlusion]):
            missing.append([one.occlusion, one.posterior, missing_share(left.rows(main.available))])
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
        others = draw(geometry, cycle(data.pictures(rng, held_out=True)), count, rng).patches
        return classification_rates(main, faces, others).tolist()

    rates = np.array(lab.notebook.figures("classification rates", measure))
    cells = performance_map(subwindows, rates, geometry.window)
    middle = (main.box[1] + main.box[3] / 2) * geometry.window
    above, upper = subwindows[:, 1] + subwindows[:, 3] / 2 < middle, cells[: round(middle)].sum() / cells.sum()
    rows: list[list[Cell]] = [
        [name, int(half.sum()), 100 * float(rates[half].mean()) if half.any() else None, 100 * float(share)]
        for name, half, share in (("upper", above, upper), ("lower", ~above, 1 - upper))
    ]
    header = ["half of the face", "weak classifiers", "mean classification rate, %", "share of the map, %"]
    series = [Series(str(y), list(range(len(row))), row.tolist()) for y, row in enumerate(cells)]
    return Findings([Table("Performance map", header, rows)], [Chart("Performance map", "pixels", series, "map")])


def scene(lab: Lab) -> Findings:
    """Figure 21: each detector at the baseline's number of false positives, and at a fixed rate of them."""
    whole = lab.open_set("doorway")
    budgets, results = [int(SCENE_RATE * len(whole))], {}

    def rates(outcome: Outcome) -> list[dict[str, float]]:
        groups = (by_attribute(outcome, PERSON, outcome.threshold_for(budget)) for budget in budgets)
        return [{person: group.recall for person, group in people.items()} for people in groups]

    def scan(name: str, model: Model) -> list[dict[str, float]]:
        log.info("Scanning %s: %s", whole.name, name)
        return rates(lab.outcome(model, whole))

    if lab.baseline:
        outcome = Outcome.judge(whole, map(as_found, read_recorded(lab.baseline, whole)), Criterion())
        budgets.insert(0, len(outcome.false.scores))
        results[f"baseline: {lab.baseline.stem}"] = rates(outcome)
    for name, model in ("cascade", lab.joined(lab.model.main)), ("McCascades + evidence", with_evidence(lab)):
        results[name] = lab.notebook.figures(f"scene {budgets} {name}", partial(scan, name, model))
    parts = []
    for index, budget in enumerate(budgets):
        title = f"{whole.name}: by person, with at most {budget} false positives"
        series = [Series(name, list(one[index]), list(one[index].values())) for name, one in results.items()]
        rows: list[list[Cell]] = [[one.name, float(np.mean(one.y)), min(one.y), one.y.count(0)] for one in series]
        table = Table(title, ["detector", "mean rate, %", "worst person, %", "people never found"], rows)
        parts.append(Findings([table], [] if index else [Chart(title, "", series, "bars")]))
    return together(parts)
