"""`surveil adapt`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from surveil.cli.training_options import chosen_recipe, data_options
from surveil.errors import InputError
from surveil.training.recipe import Cost, Derived, Estimate

log = logging.getLogger(__name__)

_VARIANT = ("occlusion", "yaw", "pitch", "axes", "posterior", "k", "cost")


@click.command()
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--model", default="default", metavar="NAME|FILE", show_default=True, help="The model to add to.")
@click.option("--occlusion", metavar="NAME", help="lower, upper, or your name for --mask.")
@click.option("--mask", type=float, nargs=4, metavar="X Y W H", help="What is covered, in shares of the face's box.")
@click.option("--yaw", type=float, metavar="DEGREES", help="Positive when the nose points to the picture's right.")
@click.option("--pitch", type=float, metavar="DEGREES", help="Positive when the camera looks down on faces.")
@click.option("--axes", type=float, nargs=3, metavar="A B C", help="The ellipsoid's. [default: searched for]")
@click.option("--posterior", type=click.Choice(get_args(Estimate)), help="[default: fitted, if nested]")
@click.option("-k", type=int, help="Neighbours of the knn and comb posteriors. [default: 3]")
@click.option("--cost", type=click.Choice(get_args(Cost)), help="What thresholds minimise. [default: TP_cost]")
@data_options
def adapt(output: Path, model: str, mask: tuple[float, ...] | None, **options: Any) -> None:
    """Derive a McCascade for an occlusion or a pose, and save the model with it as OUTPUT.

    Nothing is boosted: the faces and backgrounds only set its posterior, its thresholds and the scale of its scores.
    """
    from surveil.cascade.storage import load_model, save_model  # --help should not wait for the detector
    from surveil.training import adaptation
    from surveil.training.data import TrainingData

    source = load_model(model)
    given = {name: value for name in _VARIANT if (value := options.pop(name)) is not None}
    if mask:
        given = {"occlusion": "custom", "mask": adaptation.mask_in_window(mask, source.main.box)} | given
    derived = Derived.parse(given)
    adaptation.naive_cascade(source, derived)  # refuse before any data is read
    if not output.parent.is_dir():
        raise InputError(f"{output.parent}: no such folder")
    trained = source.card.get("recipe", {})
    base = {
        name: trained[name] for name in ("levels", "yaws", "augmentation", "derived_step", "fill") if name in trained
    }
    recipe = chosen_recipe(base | {"held_out": 0.5, "scales_per_octave": source.scales_per_octave}, **options)
    adapted = adaptation.adapt(source, derived, TrainingData.load(recipe))
    history = [*source.card.get("adapted", ()), derived.model_dump(mode="json", exclude_defaults=True)]
    save_model(replace(adapted, card={**source.card, "adapted": history}), output)
    log.info("Saved %s", output)
