"""`surveil train`."""

from pathlib import Path
from typing import Any

import click

from surveil.cli.training_options import chosen_recipe, data_options


@click.command()
@click.argument("output", type=click.Path(path_type=Path))
@data_options
@click.option("--levels", type=click.IntRange(1, 256), metavar="N", help="Most levels; the last one's size repeats.")
@click.option("--detection", type=float, metavar="D", help="Share of faces that each level must pass. [default: 0.995]")
@click.option("--false-positive", type=float, metavar="F", help="Share of the rest that it may pass. [default: 0.2]")
@click.option("--verifier", is_flag=True, help="Also train a verifier, which needs PyTorch.")
def train(
    output: Path, levels: int | None, detection: float | None, false_positive: float | None, verifier: bool, **data: Any
) -> None:
    """Train a cascade from labelled faces and backgrounds, and save it as OUTPUT.

    Progress is kept in OUTPUT.checkpoint: after an interruption, the same command goes on from the last level.
    """
    from surveil.training.build import build  # --help should not wait for numba

    recipe = chosen_recipe({}, **data)
    values = recipe.model_dump()
    goals = {name: goal for name, goal in (("detection", detection), ("false_positive", false_positive)) if goal is not None}
    known = values["levels"]
    values["levels"] = [known[min(index, len(known) - 1)] | goals for index in range(levels or len(known))]
    if verifier and not recipe.verifier:
        values["verifier"] = {}
    build(recipe.parse(values), output)
