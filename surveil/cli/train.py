"""`surveil train`."""

from pathlib import Path
from typing import Any

import click

from surveil.cli.training_options import chosen_recipe, data_options
from surveil.errors import SettingsError

_ATTRIBUTE = {
    "task": "attribute",
    "positives": 15_000,
    "negatives": 15_000,
    "levels": [{"size": 128, "shrinkage": 0.3}] * 5,
}


@click.command()
@click.argument("output", type=click.Path(path_type=Path))
@data_options
@click.option("--levels", type=click.IntRange(1, 256), metavar="N", help="Most levels; the last one's size repeats.")
@click.option("--detection", type=float, metavar="D", help="Share of faces that each level must pass. [default: 0.995]")
@click.option("--false-positive", type=float, metavar="F", help="Share of the rest that it may pass. [default: 0.2]")
@click.option("--no-mirror", is_flag=True, help="The object's mirror image is not the object, as with a letter.")
@click.option("--discrete", is_flag=True, help="Discrete AdaBoost, in the place of Real AdaBoost.")
@click.option("--plain-levels", is_flag=True, help="Each level starts from 0, and not from the sum of the one before.")
@click.option("--plain-census", is_flag=True, help="With --recipe nested: the census transform, not the modified one.")
@click.option("--verifier", is_flag=True, help="Also train a verifier, which needs PyTorch.")
@click.option("--attribute", metavar="NAME", help="Train no detector, but a classifier of this two-valued attribute.")
def train(output: Path, levels: int | None, attribute: str | None, **options: Any) -> None:
    """Train a cascade from labelled faces and backgrounds, and save it as OUTPUT.

    Progress is kept in OUTPUT.checkpoint: after an interruption, the same command goes on from the last level.
    """
    from surveil.training.build import build  # --help should not wait for the detector

    goals = {name: goal for name in ("detection", "false_positive") if (goal := options.pop(name)) is not None}
    flags = {
        name for name in ("no_mirror", "discrete", "plain_levels", "plain_census", "verifier") if options.pop(name)
    }
    recipe = chosen_recipe({} if attribute is None else _ATTRIBUTE | {"attribute": attribute}, **options)
    values = recipe.model_dump()
    known = values["levels"]
    values["levels"] = [known[min(index, len(known) - 1)] | goals for index in range(levels or len(known))]
    if attribute is not None:
        values |= {"task": "attribute", "attribute": attribute}
    build(recipe.parse(_flagged(values, flags)), output)


def _flagged(values: dict[str, Any], flags: set[str]) -> dict[str, Any]:
    """A recipe's values, as the flags change them."""
    if "plain_census" in flags and all(level["features"] == "rectangles" for level in values["levels"]):
        raise SettingsError("--plain-census: no level uses the census transform; those of --recipe nested do")
    for level in values["levels"]:
        level["discrete"] |= "discrete" in flags
        if "plain_census" in flags and level["features"] == "modified_census":
            level["features"] = "census"
    values["nested"] &= "plain_levels" not in flags
    values["refit"] &= values["nested"]
    values["augmentation"]["mirror"] &= "no_mirror" not in flags
    if "verifier" in flags:
        values["verifier"] = values["verifier"] or {}
    return values
