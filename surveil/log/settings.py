"""What a user can set about the log, MQTT and metrics. config.yaml explains each setting."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from surveil.settings import Settings


class LogSettings(Settings):
    db: Path | None = Path("surveil.db")
    counts_only: bool = False
    clips: bool = False
    clip_margin: float = Field(default=3, ge=0, le=30)
    keep_days: float | None = Field(default=None, gt=0)
    keep_megabytes: float | None = Field(default=None, gt=0)
    min_free_megabytes: float = Field(default=500, ge=0)

    @model_validator(mode="after")
    def _no_clips_with_counts_only(self) -> Self:
        if self.counts_only and self.clips:
            raise ValueError("counts_only stores no pictures, so clips must be false")
        return self


class MqttSettings(Settings):
    host: str | None = Field(default=None, pattern=r"^[\w.:-]+$")
    port: int = Field(default=1883, ge=1, le=65535)
    tls: bool = False
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    topic: str = Field(default="surveil", pattern=r"^[^#+\x00]+$", max_length=200)
    machine: str | None = Field(default=None, min_length=1, max_length=200)


class MetricsSettings(Settings):
    port: int | None = Field(default=None, ge=1, le=65535)
    host: str = Field(default="127.0.0.1", min_length=1)
