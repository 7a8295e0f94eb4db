"""The options that name training data, which `train` and `adapt` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from surveil.errors import SettingsError
from surveil.resources import ASSETS
from surveil.training.recipe import Recipe, read_recipe

_PATHS: dict[str, Any] = {"type": click.Path(path_type=Path), "multiple": True}
_OPTIONS = (
    click.option("--faces", metavar="LABELS", help="Labelled faces. Repeat for more.", **_PATHS),
    click.option("--backgrounds", metavar="FOLDER", help="Pictures with no face. Repeat for more.", **_PATHS),
    click.option("--scenes", metavar="LABELS", help="Labelled photos, to take backgrounds from too.", **_PATHS),
    click.option("--recipe", metavar="NAME|FILE", help="All settings, as YAML; or a shipped model's name."),
    click.option("--data", type=click.Path(path_type=Path), metavar="FOLDER", help="Where the recipe's paths begin."),
    click.option("--seed", type=int, help="The same seed and data give the same model. [default: 0]"),
)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command passes these on to `chosen_recipe`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def chosen_recipe(base: dict[str, Any], recipe: str | None, data: Path | None, **options: Any) -> Recipe:
    """Options override the recipe's file, which overrides `base`. Any data in the options replaces all of its data."""
    folder = data or Path()
    if recipe:
        shipped = {path.stem: path for path in (ASSETS / "models").glob("*.yaml")}
        base = base | read_recipe(shipped.get(recipe, Path(recipe)))
        folder = data or (Path() if recipe in shipped else Path(recipe).parent)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if given.keys() & {"backgrounds", "scenes"}:
        given = {"backgrounds": (), "scenes": ()} | given
    if "faces" in given:
        given["faces"] = [{"labels": path} for path in given["faces"]]
    chosen = Recipe.parse(Recipe.parse(base, recipe or "").located(folder).model_dump() | given)
    if not chosen.faces:
        raise SettingsError("no faces to learn from: give --faces, or a --recipe that names some")
    if chosen.task == "detector" and not chosen.backgrounds and not chosen.scenes:
        raise SettingsError("no backgrounds to learn from: give --backgrounds or --scenes")
    return chosen
