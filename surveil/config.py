"""All the settings: the frozen settings of each part, from a file or the defaults."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from surveil.credentials import redact
from surveil.detection.settings import DetectorSettings
from surveil.log.settings import LogSettings, MetricsSettings, MqttSettings
from surveil.monitor.settings import (
    CaptureSettings,
    Layout,
    RecordingSettings,
    SourceSettings,
    TrackerSettings,
    require_distinct,
)


class Config(Layout):
    """Everything in config.yaml. Its own zones, lines and masks serve the sources that have none."""

    version: Literal[1] = 1
    sources: tuple[SourceSettings, ...] = Field(default=(), max_length=256)
    detector: DetectorSettings = Field(default_factory=DetectorSettings)
    capture: CaptureSettings = Field(default_factory=CaptureSettings)
    tracker: TrackerSettings = Field(default_factory=TrackerSettings)
    recordings: RecordingSettings = Field(default_factory=RecordingSettings)
    log: LogSettings = Field(default_factory=LogSettings)
    mqtt: MqttSettings = Field(default_factory=MqttSettings)
    metrics: MetricsSettings = Field(default_factory=MetricsSettings)

    @model_validator(mode="after")
    def _distinct_sources(self) -> Self:
        require_distinct((source.name for source in self.sources if source.name), "sources")
        return self

    def override(self, section: str, values: Mapping[str, Any]) -> Self:
        """A copy with some settings of one section replaced, and checked."""
        old = getattr(self, section)
        return self.model_copy(update={section: old.parse(old.model_dump() | dict(values))})

    def choose_sources(self, addresses: Sequence[str] = ()) -> list[SourceSettings]:
        """The sources to watch: all of the file's, or those given. A known name or address keeps its settings."""
        known = {key: source for source in self.sources for key in (source.address, source.name)}
        chosen = [known.get(address) or SourceSettings.parse({"address": address}) for address in addresses]
        return [
            source.model_copy(
                update={key: getattr(self, key) for key in Layout.model_fields if key not in source.model_fields_set}
            )
            for source in chosen or self.sources
        ]

    def layout_of(self, name: str, address: str) -> Layout:
        """The zones, lines and masks of a source in the log, which may be a file in a folder that is listed here."""
        places = {Path(address).absolute(), *Path(address).absolute().parents}
        sources = self.choose_sources()
        named = (source for source in sources if (source.name or redact(source.address)) == name)
        inside = (source for source in sources if not source.name and Path(source.address).absolute() in places)
        return next(chain(named, inside), self)


def load_config(path: Path | str | None = None) -> Config:
    """The settings in a YAML file over the defaults; with no file, the defaults."""
    if path is None:
        return Config()
    from surveil.config_file import read_values  # the defaults should not wait for PyYAML

    # A section whose lines are all commented out reads as null.
    given = {key: v for key, v in read_values(path).items() if v is not None or key not in Config.model_fields}
    return Config.parse(given, str(path))
