"""What the experiments share: the model, the data, and the cascades and curves made from them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surveil.cascade.model import Cascade, Model, Posterior
from surveil.detection.detector import Detector
from surveil.evaluation.comparison import curve_series
from surveil.evaluation.curves import Curve, removing_levels
from surveil.evaluation.matching import Criterion
from surveil.evaluation.outcome import Outcome, detect
from surveil.evaluation.plots import Chart
from surveil.evaluation.sets import LabelledSet
from surveil.evaluation.tables import Table
from surveil.experiments.notebook import Notebook
from surveil.training.adaptation import adapt
from surveil.training.data import TrainingData
from surveil.training.progress import progress
from surveil.training.recipe import Derived, Recipe
from surveil.training.trainer import Trainer

log = logging.getLogger(__name__)

RATES = (0.02, 0.1, 1)  # false positives per picture, at which tables read the FROC curves
MINED_PICTURES = 500  # the most for one level


class Findings(NamedTuple):
    tables: Sequence[Table]
    charts: Sequence[Chart] = ()


@dataclass(eq=False)
class Lab:
    """open_set: an evaluation set by its name. sample: the share of the samples and pictures to use.

    posterior, axes: of the McCascades, where given. baseline: another detector's JSON Lines for the scene.
    """

    model: Model
    recipe: Recipe
    open_set: Callable[[str], LabelledSet]
    notebook: Notebook
    sample: float = 1
    posterior: Posterior | None = None
    axes: tuple[float, float, float] | None = None
    baseline: Path | None = None
    shared: dict[str, Any] = field(default_factory=dict)  # what several experiments need, and is not worth a file

    @cached_property
    def data(self) -> TrainingData:
        values = {
            "derived": (),
            "verifier": None,
            "derived_step": 1,
            "search": None,
            "mined_pictures": min(self.recipe.mined_pictures, MINED_PICTURES),
        }
        return TrainingData.load(self.recipe.model_copy(update=values))

    def count(self, full: int, least: int) -> int:
        return max(round(full * self.sample), least)

    def sampled(self, labelled: LabelledSet) -> LabelledSet:
        count = min(self.count(len(labelled), 8), len(labelled))
        return labelled.part(np.linspace(0, len(labelled) - 1, count).round().astype(int).tolist())

    def joined(self, *cascades: Cascade) -> Model:
        """These cascades alone, each on every window. The first gathers the evidence for those of its pose."""
        return replace(self.model, cascades=cascades, verifier={}, derived_step=1, search=None)

    def mccascade(self, derived: Derived) -> Cascade:
        """The model's own for an occlusion, unless another posterior is asked for; otherwise one derived now."""
        title = derived.variant.apply(self.model.main).title
        own = [one for one in self.model.cascades if one.title == title and not one.rotation]
        if own and self.posterior in (None, own[0].posterior):
            return own[0]
        return self.derive(title, self.joined(self.model.main), derived).cascades[-1]

    def derive(self, name: str, source: Model, derived: Derived) -> Model:
        """With the d_min that the recipe gives its own McCascades of that kind, an occlusion or a pose."""
        goals = next((one.detection for one in self.recipe.derived if bool(one.yaw) == bool(derived.yaw)), ())
        posterior = self.posterior or ("sum" if source.main.nested else "boost")  # the paper fits nothing
        derived = derived.model_copy(update={"posterior": posterior, "detection": goals})
        return self._made(name, lambda: adapt(source, derived, self.data))

    def train(self, name: str, changes: dict[str, Any], only: Derived | None = None) -> Model:
        """With the model's recipe and some changes. `only`: boost for that occlusion or pose, and for nothing else."""

        def make() -> Model:
            trainer = Trainer(replace(self.data, recipe=Recipe.parse(self.data.recipe.model_dump() | changes)))
            trainer.guided = [only] if only else trainer.guided
            return trainer.run(lambda _model: None)

        return self._made(name, make)

    def outcome(self, model: Model, labelled: LabelledSet) -> Outcome:
        found = detect(Detector(model, min_score=0, threads=1), labelled)
        return Outcome.judge(labelled, progress(found, labelled.name, len(labelled)), Criterion())

    def compare(self, labelled: LabelledSet, models: dict[str, Model]) -> Findings:
        """FROC curves. Levels are removed, two at a time, until a curve reaches the table's last column."""

        def sweep(model: Model) -> Curve:
            return Curve.of(self.outcome(model, labelled))

        def measured(name: str, model: Model) -> Curve:
            def measure() -> list[list[float]]:
                log.info("Scanning %s: %s", labelled.name, name)
                removed = range(2, model.main.depth, 2)
                curve = removing_levels(sweep(model), model, sweep, removed, RATES[-1] * len(labelled))
                return [curve.false.tolist(), curve.recall.tolist()]

            return Curve(*map(np.array, self.notebook.figures(f"{labelled.name} {name}", measure)))

        curves = {name: measured(name, model) for name, model in models.items()}
        allowed = np.array(RATES) * len(labelled) + 1e-9
        table = Table(
            f"{labelled.name} ({len(labelled)} images): detection rate, %, by false positives per image",
            ["detector", *(f"{rate:g}" for rate in RATES)],
            [[name, *curve.recall_at(allowed).tolist()] for name, curve in curves.items()],
        )
        series = [curve_series(name, curve.up_to(2 * allowed[-1]), 1) for name, curve in curves.items()]
        return Findings([table], [Chart(labelled.name, f"false positives in {len(labelled)} images", series)])

    def _made(self, name: str, make: Callable[[], Model]) -> Model:
        if not self.notebook.has_model(name):
            _ = self.data  # reading it is no part of the time that the card gives
            log.info("Making the cascade %s", name)
        return self.notebook.model(name, make)


def together(parts: Sequence[Findings]) -> Findings:
    return Findings(
        [table for part in parts for table in part.tables], [chart for part in parts for chart in part.charts]
    )


def missing_share(cascade: Cascade) -> float:
    """The percentage of a level's weak classifiers that are missing, on average."""
    return 100 * float(np.mean(np.bincount(cascade.levels, ~cascade.available) / np.bincount(cascade.levels)))
