"""Face detection, tracking and visitor counts with boosted cascades."""

from importlib import import_module
from typing import Any

_HOMES = {
    "AttributeClassifier": "surveil.detection.attributes",
    "Detections": "surveil.detections",
    "Detector": "surveil.detection.detector",
    "EyeLocator": "surveil.detection.eyes",
    "SurveilError": "surveil.errors",
    "watch": "surveil.session",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `surveil --help` does not wait for the detector."""
    if name not in _HOMES:
        raise AttributeError(f"module 'surveil' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
