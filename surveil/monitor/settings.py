"""What a user can set about sources, tracking and counting. config.yaml explains each setting."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from surveil.settings import Settings


def require_distinct(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"two {what} are named {name!r}")
        seen.add(name)


def _require_share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("points are shares of the picture's width and height, from 0 to 1, not pixels")
    return value


Name = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Coordinate = Annotated[float, AfterValidator(_require_share)]
Point = tuple[Coordinate, Coordinate]
"""x and y as shares of the picture's width and height, so that a change of resolution moves nothing."""
Polygon = Annotated[tuple[Point, ...], Field(min_length=3, max_length=200)]


class Zone(Settings):
    name: Name
    points: Polygon


class Line(Settings):
    """Crossing a line drawn from left to right is "in" downwards and "out" upwards."""

    name: Name
    points: tuple[Point, Point]

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.points[0] == self.points[1]:
            raise ValueError("a line needs two different points")
        return self


class Layout(Settings):
    """What is drawn on a source's picture."""

    zones: tuple[Zone, ...] = Field(default=(), max_length=100)
    lines: tuple[Line, ...] = Field(default=(), max_length=100)
    masks: tuple[Polygon, ...] = Field(default=(), max_length=100)

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        require_distinct((zone.name for zone in self.zones), "zones")
        require_distinct((line.name for line in self.lines), "lines")
        return self


class SourceSettings(Layout):
    model_config = ConfigDict(hide_input_in_errors=True)

    address: str = Field(min_length=1, repr=False, coerce_numbers_to_str=True)
    name: Name | None = None
    start: datetime | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_address(cls, value: Any) -> Any:
        return {"address": value} if isinstance(value, str | int) else value


class CaptureSettings(Settings):
    timeout: float = Field(default=5, ge=0.5, le=120)
    max_retry_wait: float = Field(default=3, ge=0.1, le=3600)
    verify_tls: bool = True
    folder_fps: float = Field(default=25, gt=0, le=1000)


class RecordingSettings(Settings):
    fps: float | None = Field(default=10, ge=1, le=1000)
    chunk_seconds: float = Field(default=120, ge=1, le=3600)


class TrackerSettings(Settings):
    weak_score: float = Field(default=0.1, ge=0, le=1)
    confirm_seconds: float = Field(default=0.1, ge=0, le=10)
    relink_seconds: float = Field(default=3, ge=0, le=60)
    static_seconds: float | None = Field(default=3, gt=0, le=3600)
    full_scan: bool = False
    search_seconds: float = Field(default=0.2, ge=0.01, le=5)
    refresh_seconds: float = Field(default=30, ge=0.1, le=3600)
