"""Models on disk: a versioned `.npz` of plain arrays, checked on load because kernels check no bounds."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.cascade.model import MAX_LEVELS, Cascade, Exemplars, Model, Search
from surveil.errors import InputError
from surveil.resources import ASSETS

FORMAT, VERSION = "surveil-model", 1
MAX_BYTES = 512 * 2**20  # unpacked
TASKS = {"detector": "a detector", "eyes": "an eye locator", "attribute": "an attribute classifier"}
FAMILIES = {
    "trees": "surveil.cascade.trees:Trees",
    "covariance": "surveil.cascade.covariance:Covariances",
    "lookups": "surveil.cascade.lookups:Lookups",
}


def family_named(name: str) -> type[Family]:
    module, _, attribute = FAMILIES[name].partition(":")
    return getattr(import_module(module), attribute)


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ASSETS / "models").glob("*.npz"))}


def save_model(model: Model, path: Path) -> None:
    """Write the whole file or, on failure, leave what was there."""
    model.check()
    arrays: dict[str, Any] = {f"verifier/{name}": array for name, array in model.verifier.items()}
    views = []
    for v, view in enumerate(model.views()):
        arrays |= {f"{v}/weak/{name}": column for name, column in view[0].weak.columns().items()}
        arrays[f"{v}/levels"] = view[0].levels
        for c, cascade in enumerate(view):
            arrays |= {f"{v}/{c}/thresholds": cascade.thresholds, f"{v}/{c}/available": cascade.available}
            if cascade.exemplars:
                arrays |= {f"{v}/{c}/exemplars": cascade.exemplars.values, f"{v}/{c}/faces": cascade.exemplars.faces}
        views.append({"rotation": asdict(view[0].rotation), "cascades": [_describe(cascade) for cascade in view]})
    header = {
        "format": FORMAT,
        "version": VERSION,
        "family": model.main.weak.name,
        "nested": model.main.nested,
        "scales_per_octave": model.scales_per_octave,
        "derived_step": model.derived_step,
        "search": model.search,
        "views": views,
        "card": model.card,
    }
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def load_model(name: str | Path, task: str = "detector") -> Model:
    """A shipped model by its name, or a file. It must have been trained for the task."""
    shipped = shipped_models()
    path = shipped.get(name, Path(name)) if isinstance(name, str) else name
    if not path.is_file():
        raise InputError(f"{name}: no such model file; the shipped models are {', '.join(shipped)}")
    try:
        model = _read(path)
        model.check()
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except KeyError as error:
        raise InputError(f"{path}: not a surveil model, or damaged (it lacks {error})") from None
    except (*_UNREADABLE, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a surveil model, or damaged ({error})") from None
    if (own := str(model.card.get("task", "detector"))) != task:
        raise InputError(f"{path}: this is {TASKS.get(own, 'for a newer surveil')}, not {TASKS[task]}")
    return model


_UNREADABLE = (OSError, EOFError, RuntimeError, OverflowError, MemoryError, zipfile.BadZipFile, zlib.error)


def _describe(cascade: Cascade) -> dict[str, Any]:
    return {
        "occlusion": cascade.occlusion,
        "posterior": cascade.posterior,
        "k": cascade.exemplars.k if cascade.exemplars else None,
        "box": [float(value) for value in cascade.box],
        "calibration": [float(value) for value in cascade.calibration],
    }


def _read(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path}: a model may unpack to at most {MAX_BYTES >> 20} MB")
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] > VERSION or header["family"] not in FAMILIES:
        raise InputError(f"{path}: made by a newer surveil (format {header['version']}, {header['family']}); upgrade")
    cascades = []
    for v, view in enumerate(header["views"]):
        weak = family_named(header["family"])(**_below(arrays, f"{v}/weak/"))
        yaw, pitch, (a, b, c) = (view["rotation"][key] for key in ("yaw", "pitch", "axes"))
        rotation = Rotation(float(yaw), float(pitch), (float(a), float(b), float(c)))
        if not (abs(rotation.yaw) <= 180 and abs(rotation.pitch) <= 180):
            raise ValueError("an angle is past 180 degrees")
        for index, described in enumerate(view["cascades"]):
            own = _below(arrays, f"{v}/{index}/")
            cascade = Cascade(
                weak,
                arrays[f"{v}/levels"],
                own["thresholds"],
                own["available"],
                tuple(map(float, described["box"])),
                bool(header["nested"]),
                described["posterior"],
                Exemplars(own["exemplars"], own["faces"], int(described["k"])) if "exemplars" in own else None,
                tuple(map(float, described["calibration"])),
                str(described["occlusion"]),
                rotation,
            )
            cascades.append(cascade)
    scales, step = int(header["scales_per_octave"]), int(header.get("derived_step", 1))
    search = None
    if header.get("search"):
        spacing, levels, slack = header["search"]
        search = Search(int(spacing), min(int(levels), MAX_LEVELS), float(slack))
    return Model(tuple(cascades), scales, _below(arrays, "verifier/"), dict(header["card"]), step, search)


def _below(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
