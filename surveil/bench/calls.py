"""The time of one call of `Detector.detect`, as each setting varies, and of the peers."""

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter, process_time
from typing import Any, NamedTuple, get_args

import cv2
import numpy as np

from surveil.bench.footage import Footage, tiled
from surveil.bench.peers import Peer
from surveil.bench.timings import Comparison, Timing
from surveil.cascade.storage import shipped_models
from surveil.detection.detector import Detector
from surveil.detection.settings import DetectorSettings, Mode

SIZES = {"VGA": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
MIN_FACES = 12, 24, 48, 96
PATIENCE = 2.0  # seconds after which a slow case sits out the remaining repeats


class Case(NamedTuple):
    detect: Callable[[np.ndarray], object]
    size: tuple[int, int] | None = None


def compare_calls(
    footage: Footage, settings: DetectorSettings, cores: int, peers: Mapping[str, Peer], repeats: int, vary: bool
) -> Comparison:
    """surveil on one thread and the peers; if `vary`, also each other size and setting, one at a time."""
    base: dict[str, Any] = settings.model_dump() | {"threads": 1}
    cases = {"surveil, 1 thread": Case(own := Detector(**base).detect)}
    cases |= {name: Case(peer) for name, peer in peers.items()}
    if vary:
        cases |= {f"frame {name}": Case(own, size) for name, size in SIZES.items()}
        for name, change in _variations(cores).items():
            if (varied := base | change) != base:
                cases[name] = Case(Detector(**varied).detect)
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        return Comparison(f"One frame of {footage.title}", "ms", _time_cases(cases, footage.samples, repeats))
    finally:
        cv2.setNumThreads(threads)


def _variations(cores: int) -> dict[str, dict[str, Any]]:
    threads = sorted({cores, *(2**power for power in range(cores.bit_length()))})
    return {
        **{f"smallest face {width} px": {"min_face": width} for width in MIN_FACES},
        **{f"mode {mode}": {"mode": mode} for mode in get_args(Mode)},
        "no verifier": {"verify": False},
        **{f"model {name}": {"model": name, "angles": None} for name in shipped_models()},
        **{f"{count} threads": {"threads": count} for count in threads},
    }


def _time_cases(cases: Mapping[str, Case], samples: Sequence[np.ndarray], repeats: int) -> dict[str, Timing]:
    """The cases take turns, so that a machine whose speed drifts leaves their ratios alone."""
    passes: dict[str, list[Timing]] = {name: [] for name in cases}
    for _ in range(repeats):
        for name, case in cases.items():
            if sum(timing.elapsed for timing in passes[name]) * len(samples) < PATIENCE:
                passes[name].append(_time_pass(case, samples))
    return {name: Timing.typical(timings) for name, timings in passes.items()}


def _time_pass(case: Case, samples: Sequence[np.ndarray]) -> Timing:
    """The mean over the samples, after a call that compiles the code and warms the caches."""
    processor = elapsed = 0.0
    for index, sample in enumerate(samples):
        image = tiled(sample, *case.size) if case.size else sample
        if not index:
            case.detect(image)
        used, began = process_time(), perf_counter()
        case.detect(image)
        processor, elapsed = processor + process_time() - used, elapsed + perf_counter() - began
    return Timing(processor / len(samples), elapsed / len(samples))
