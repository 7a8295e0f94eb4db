"""A whole model from a recipe: the main cascade, its McCascades, one score scale, and the verifier."""

import logging
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from surveil.cascade.model import Model
from surveil.cascade.storage import load_model, save_model
from surveil.errors import InputError, SettingsError
from surveil.training.adaptation import adapt, refit
from surveil.training.attribute_trainer import train_attribute
from surveil.training.data import TrainingData
from surveil.training.eye_trainer import train_eyes
from surveil.training.learner import learner_for
from surveil.training.recipe import Recipe
from surveil.training.scores import calibrate_cascades, calibrate_merged
from surveil.training.trainer import Trainer

log = logging.getLogger(__name__)


def build(recipe: Recipe, output: Path) -> Model:
    """Train, and save to `output`. Progress is kept in a folder beside it, from which the same call resumes."""
    learner_for(recipe)
    if recipe.verifier and not find_spec("torch"):
        raise SettingsError("training a verifier needs PyTorch: install surveil's `train` extra")
    if output.is_dir():
        raise InputError(f"{output}: is a folder")
    if recipe.task != "detector":
        return _build_analysis(recipe, output)
    folder = output.with_name(output.name + ".checkpoint")
    levels, network = folder / "levels.npz", folder / "verifier.pt"
    card = {"recipe": recipe.portable()}
    resumed = load_model(levels) if levels.exists() else None
    if resumed and Recipe.parse(resumed.card.get("recipe", {}), str(levels)).portable() != card["recipe"]:
        raise SettingsError(f"{folder}: holds a run with another recipe; delete it, or choose another output")
    data = TrainingData.load(recipe)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None

    def checkpoint(model: Model) -> None:
        save_model(replace(model, card={**card, **model.card}), levels)

    if resumed:
        log.info("Resuming after level %d", resumed.main.depth)
    model = resumed if resumed and "stopped" in resumed.card else Trainer(data, resumed).run(checkpoint)
    checkpoint(model)
    model = calibrate_cascades(refit(model, data) if recipe.refit else model, data)
    for derived in recipe.derived:
        model = model if derived.share else adapt(model, derived, data)
    if recipe.verifier:
        from surveil.training.verifier_trainer import train_verifier

        model = train_verifier(model, data, recipe.verifier, network)
    model = calibrate_merged(replace(model, card={**card, **model.card}), data)
    save_model(model, output)
    for path in levels, network:
        path.unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()
    log.info("Saved %s", output)
    return model


def _build_analysis(recipe: Recipe, output: Path) -> Model:
    """An eye locator or an attribute classifier. They take minutes at most, so there is no checkpoint."""
    if not output.parent.is_dir():
        raise InputError(f"{output.parent}: no such folder")
    model = train_attribute(recipe, recipe.attribute) if recipe.attribute else train_eyes(recipe)
    model = replace(model, card={"recipe": recipe.portable(), **model.card})
    save_model(model, output)
    log.info("Saved %s", output)
    return model
