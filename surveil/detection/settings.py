"""What a user can set about detection."""

import os
from typing import Literal

from pydantic import Field

from surveil.settings import Settings

Mode = Literal["upright", "occlusion", "multiview", "full"]


class DetectorSettings(Settings):
    model: str = "default"
    mode: Mode = "full"
    verify: bool = True
    min_face: float = Field(default=24, ge=8, le=4096)
    min_score: float = Field(default=0.5, ge=0, le=1)
    threads: int | None = Field(default=None, ge=1, le=256)
    angles: tuple[int, ...] | None = None


def cores() -> int:
    """What `threads` is when it is not set."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
