"""`surveil experiments`."""

import hashlib
import logging
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from surveil.cli.sequences import ground_truth, open_sequence
from surveil.cli.training_options import chosen_recipe, data_options
from surveil.errors import InputError, SettingsError
from surveil.evaluation.sets import LabelledSet
from surveil.monitor.settings import CaptureSettings
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

NAMES = ("costs", "posteriors", "neighbours", "occlusions", "map", "scene", "poses", "specific", "times")
_NOT_INHERITED = ("faces", "backgrounds", "scenes")
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("sets", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.option("--model", default="covariance", metavar="NAME|FILE", show_default=True, help="The detector to study.")
@click.option("--only", multiple=True, type=click.Choice(NAMES), help="Run just this one; may be repeated.")
@click.option("--out", type=_PATH, default="experiments", metavar="FOLDER", show_default=True, help="For the results.")
@click.option("--posterior", type=click.Choice(["sum", "boost", "knn", "comb"]), help="Of the McCascades that scan.")
@click.option("--axes", type=float, nargs=3, metavar="A B C", help="The ellipsoid's. [default: searched for]")
@click.option("--baseline", type=_PATH, metavar="FILE", help="Another detector's JSON Lines for the scene.")
@click.option(
    "--sample", type=float, default=1, metavar="SHARE", help="Use this share of the samples, for a quick look."
)
@data_options
def experiments(
    sets: Path, model: str, only: tuple[str, ...], out: Path, baseline: Path | None, **options: Any
) -> None:
    """Repeat the experiments of the McCascade paper, and print their tables.

    SETS holds the labelled sets cmu, masks, sunglasses and pose, and the sequence doorway. Only the training data
    trains cascades and sets thresholds. After an interruption, the same command goes on from the last measurement.
    """
    from surveil.cascade.storage import load_model, shipped_models  # --help should not wait for the detector
    from surveil.experiments.lab import Lab
    from surveil.experiments.notebook import Notebook
    from surveil.experiments.programme import run

    chosen = {name: options.pop(name) for name in ("sample", "posterior", "axes")}
    if not 0 < chosen["sample"] <= 1:
        raise SettingsError("--sample is a share, above 0 and at most 1")
    Derived.parse({"axes": chosen["axes"]})
    if baseline and not baseline.is_file():
        raise InputError(f"{baseline}: no such file")
    source, shipped = load_model(model), shipped_models()
    if model in shipped and not (options["recipe"] or options["faces"]) and options["data"]:
        options["recipe"] = model
    base = {name: value for name, value in source.card.get("recipe", {}).items() if name not in _NOT_INHERITED}
    recipe = chosen_recipe(base, **options)
    digest = hashlib.sha256(shipped.get(model, Path(model)).read_bytes()).hexdigest()
    setup = {"model": digest, "recipe": recipe.portable(), "folder of sets": str(sets.resolve()), **chosen}
    lab = Lab(source, recipe, cache(partial(_open_set, sets)), Notebook(out, setup), baseline=baseline, **chosen)
    for text in run(lab, list(dict.fromkeys(only or NAMES))):
        click.echo(text)
    log.info("Wrote the tables and plots to %s", out)


def _open_set(folder: Path, name: str) -> LabelledSet:
    if truth := ground_truth(folder / name) or ground_truth(folder / f"{name}.gt.txt"):
        return open_sequence(name, truth, None, CaptureSettings())
    if not (folder / name).is_dir():
        raise InputError(f"{folder}: holds no set {name}; --only chooses the experiments that do not need it")
    return LabelledSet.of_pictures(name, folder / name)
