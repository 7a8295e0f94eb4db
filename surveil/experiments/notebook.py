"""The folder in which each measurement is kept as soon as it is made, so that a run can be resumed."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import process_time
from typing import Any

from surveil.cascade.model import Model
from surveil.cascade.storage import load_model, save_model
from surveil.errors import InputError, SettingsError
from surveil.evaluation.comparison import file_names
from surveil.replacing import replacing


class Notebook:
    """setup: as JSON, whatever decides the results. A folder with another setup is refused."""

    def __init__(self, folder: Path, setup: dict[str, Any]) -> None:
        self.folder, self._kept = folder, folder / "measured"
        self._kept.mkdir(parents=True, exist_ok=True)
        known = self.figures("setup", lambda: setup)
        if differing := [key for key, value in json.loads(json.dumps(setup)).items() if known.get(key) != value]:
            raise SettingsError(
                f"{folder}: holds a run with another {differing[0]}; delete it, or choose another --out"
            )

    def figures(self, name: str, measure: Callable[[], Any]) -> Any:
        """What `measure` gives, through JSON."""
        path = self._path(name, ".json")
        if not path.exists():
            text = json.dumps(measure())
            with replacing(path) as draft:
                draft.write_text(text, "utf-8")
        try:
            return json.loads(path.read_bytes())
        except ValueError:
            raise InputError(f"{path}: damaged; delete it to measure that again") from None

    def has_model(self, name: str) -> bool:
        return self._path(name, ".npz").exists()

    def model(self, name: str, make: Callable[[], Model]) -> Model:
        """What `make` gives, with the processor's `seconds` for that on its card."""
        path = self._path(name, ".npz")
        if not path.exists():
            began = process_time()
            model = make()
            save_model(replace(model, card={**model.card, "seconds": process_time() - began}), path)
        return load_model(path)

    def _path(self, name: str, suffix: str) -> Path:
        return self._kept / f"{file_names([name])[0]}{suffix}"
