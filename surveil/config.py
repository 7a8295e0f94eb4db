"""A settings file, read into each part's frozen settings."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from surveil.credentials import redact
from surveil.detection.settings import DetectorSettings
from surveil.errors import SettingsError
from surveil.log.settings import LogSettings, MetricsSettings, MqttSettings
from surveil.monitor.settings import (
    CaptureSettings,
    Layout,
    RecordingSettings,
    SourceSettings,
    TrackerSettings,
    require_distinct,
)

MAX_BYTES = 1_000_000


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


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return node


def load_config(path: Path | str | None = None) -> Config:
    """The settings in a YAML file over the defaults; with no file, the defaults."""
    if path is None:
        return Config()
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise SettingsError(f"{path}: a settings file may hold at most {MAX_BYTES:,} bytes")
    try:
        values = yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        # PyYAML quotes from the file, and what it quotes may be a password.
        problem = re.sub(r""" ?(['"]).{3,}\1""", "", error.problem or "not YAML")
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SettingsError(f"{path}{line}: {problem}") from None
    except yaml.YAMLError:
        raise SettingsError(f"{path}: not UTF-8 text") from None
    except ValueError as error:  # a date such as 2026-13-01
        raise SettingsError(f"{path}: {error}") from None
    except RecursionError:
        raise SettingsError(f"{path}: nested too deeply") from None
    if not isinstance(values, dict | None):
        raise SettingsError(f"{path}: expected settings as 'key: value' lines")
    # A section whose lines are all commented out reads as null.
    given = {key: v for key, v in (values or {}).items() if v is not None or key not in Config.model_fields}
    return Config.parse(given, str(path))
