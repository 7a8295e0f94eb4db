"""The detector that users call."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from surveil.cascade.model import UNCOVERED, Cascade, Model
from surveil.cascade.storage import load_model
from surveil.detection.merging import BOX, CASCADE, LOGIT, merge, rank, suppress
from surveil.detection.octaves import Octaves, build_octaves
from surveil.detection.scan import COLUMNS, Scanner
from surveil.detection.settings import DetectorSettings, cores
from surveil.detection.verifier import FEWEST, Kit, Verifier, shortlist, verify
from surveil.detections import Detections
from surveil.errors import InputError, SettingsError
from surveil.images import check_size
from surveil.jit import inline, kernel


@dataclass(frozen=True)
class ScanReport:
    """survivors: how many windows entered each level. seconds: the time of each stage."""

    faces: Detections
    survivors: tuple[int, ...]
    seconds: dict[str, float]


class Detector:
    """Finds faces in pictures. One detector may be shared among threads.

    Takes a model's name, its path or a `Model`, and the other fields of `DetectorSettings`.
    """

    def __init__(self, model: str | Path | Model = "default", **settings: Any) -> None:
        name = "(in memory)" if isinstance(model, Model) else str(model)
        self.settings = DetectorSettings.parse({"model": name, **settings})
        self.model = _chosen_cascades(model if isinstance(model, Model) else load_model(model), self.settings)
        self._scanner = Scanner(self.model)
        try:
            self._verifier = Verifier(self.model.verifier) if self.model.verifier and self.settings.verify else None
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(f"{name}: the model's verifier is damaged ({error})") from None
        cascades = [self._scanner.cascades.get(i, self.model.main) for i in range(max(self._scanner.cascades) + 1)]
        self._yaws = np.array([round(cascade.rotation.yaw) for cascade in cascades])
        self._occlusions = np.array([cascade.occlusion for cascade in cascades])
        self._threads = self.settings.threads or cores()
        self._pool = ThreadPoolExecutor(max(self._threads - 1, 1), "surveil-scan")
        self._local = threading.local()

    @property
    def verifies(self) -> bool:
        """Whether the model has a verifier, and the settings leave it on."""
        return self._verifier is not None

    def warm_up(self) -> None:
        """Compile or load the kernels now, and not at the first picture."""
        blank = np.zeros((64, 64), np.uint8)
        self.scan(blank)
        self._judge(build_octaves(blank), np.empty((0, COLUMNS)), 0, {})

    def detect(self, image: np.ndarray) -> Detections:
        """The faces in a uint8 picture: (height, width) grey, or (height, width, 3) BGR."""
        return self.scan(image).faces

    def scan(self, image: np.ndarray, regions: np.ndarray | None = None, limited: bool = False) -> ScanReport:
        """`detect`, with its workings.

        regions: (n, 6) x, y, width, height, narrowest, widest. Only faces centred in one of these rectangles, with
        a width in its range, are looked for. Where regions overlap, the work is done twice.
        limited: the picture is grey with video's levels, 16 to 235.
        """
        started = perf_counter()
        image = checked_picture(image)
        if not image.size:
            return ScanReport(Detections.empty(), (0,) * self.model.main.depth, {})
        lazy = regions is not None and self._threads == 1
        octaves = build_octaves(image, getattr(self._local, "room", None), limited, lazy)
        self._local.room = octaves.room
        tiles = self._scanner.tiles((image.shape[1], image.shape[0]), self.settings.min_face, regions)
        hits, entered = self._scan_tiles(octaves, tiles)
        seconds = {"scan": perf_counter() - started, "merge": 0.0, "verify": 0.0}
        faces = (
            self._judge(octaves, hits, FEWEST if regions is None else 0, seconds) if len(hits) else Detections.empty()
        )
        return ScanReport(faces, tuple(entered[:-1].tolist()), seconds)

    def _judge(self, octaves: Octaves, hits: np.ndarray, fewest: int, seconds: dict[str, float]) -> Detections:
        """Merge and verify, and note the time of each in `seconds`."""
        started = perf_counter()
        found = merge(hits)
        merged = perf_counter()
        kit = self._verifier.kit if self._verifier else None
        found = found[: _decide(kit, octaves, found, np.empty_like(found), fewest, float(self.settings.min_score))]
        seconds["merge"], seconds["verify"] = merged - started, perf_counter() - merged
        if not len(found):
            return Detections.empty()
        boxes, scores, cascades = found[:, BOX].copy(), found[:, LOGIT].copy(), found[:, CASCADE].astype(int)
        return Detections(boxes, scores, self._yaws[cascades], self._occlusions[cascades])

    def _scan_tiles(self, octaves: Octaves, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._threads == 1 or len(tiles) < 2:
            return self._scanner.scan(octaves, tiles)
        work = np.cumsum(tiles[:, 3] * tiles[:, 4])
        *others, own = np.split(
            tiles, np.searchsorted(work, work[-1] * np.arange(1, self._threads) / self._threads) + 1
        )
        pending = [self._pool.submit(self._scanner.scan, octaves, share) for share in others]
        last = self._scanner.scan(octaves, own)
        hits, entered = zip(*(job.result() for job in pending), last, strict=True)
        return np.concatenate(hits), np.sum(entered, axis=0)


@kernel
def _decide(
    kit: Kit | None, octaves: Octaves, found: np.ndarray, spare: np.ndarray, fewest: int, min_score: float
) -> int:
    """Bring the faces among the candidates to the front, with scores in place of log-odds. Gives how many they are."""
    count = len(found)
    if kit is not None:
        count = shortlist(found, fewest)
        verify(kit, octaves, found[:count], spare)
        rank(found[:count])
    enough = 0
    for face in found[:count]:
        face[LOGIT] = _score(face[LOGIT])
        enough += face[LOGIT] >= min_score
    return suppress(found[:enough], -np.inf)


@inline
def _score(logit: float) -> float:
    """From 0 to 1. The log-odds are halved, so that sure faces still differ in their first digits."""
    return 1 / (1 + np.exp(max(min(logit, 60), -60) / -2))


def log_odds(scores: np.ndarray) -> np.ndarray:
    """Of faces with these scores."""
    return 2 * np.log(scores / (1 - scores))


def _chosen_cascades(model: Model, settings: DetectorSettings) -> Model:
    yaws = sorted({round(cascade.rotation.yaw) for cascade in model.cascades})
    if missing := set(settings.angles or ()) - set(yaws):
        raise SettingsError(f"angles: the model has cascades for {yaws}, not {min(missing)}; `surveil adapt` adds one")

    def wanted(cascade: Cascade) -> bool:
        if cascade.occlusion != UNCOVERED and settings.mode not in ("occlusion", "full"):
            return False
        if cascade.rotation and settings.mode not in ("multiview", "full"):
            return False
        return settings.angles is None or round(cascade.rotation.yaw) in (0, *settings.angles)

    return replace(model, cascades=(model.main, *filter(wanted, model.cascades[1:])))


def checked_picture(image: np.ndarray) -> np.ndarray:
    if not isinstance(image, np.ndarray):
        hint = " (cv2.imread gives None for a file that it cannot read)" if image is None else ""
        raise InputError(f"the picture must be a numpy array, not {type(image).__name__}{hint}")
    if image.dtype != np.uint8:
        raise InputError(f"the picture must be uint8, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"the picture must be (height, width) grey or (height, width, 3) BGR, not {image.shape}")
    check_size(image.shape[1], image.shape[0])
    return image[..., 0] if image.shape[2:] == (1,) else image
