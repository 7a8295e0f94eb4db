"""Writing the detector's settings and the sources' layouts into a settings file, and keeping the rest as it is."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from surveil.config import Config, load_config
from surveil.credentials import conceal, redact
from surveil.errors import SettingsError
from surveil.monitor.settings import Layout, SourceSettings
from surveil.replacing import replacing
from surveil.resources import ASSETS
from surveil.viewing.yaml_text import Keys, YamlText

TEMPLATE = ASSETS.parent / "config.yaml"


def save_settings(path: Path, config: Config, origin: Path | None = None) -> list[str]:
    """Save so that `surveil run --config PATH` does what `config` does. Only what differs is rewritten.

    The text starts from the file at `path`, or else from `origin`, or else from the commented defaults.
    A source that the file lacks is added to it. Where results go (log, MQTT, metrics) is left as the file has it.
    Returns the environment variables that stand for passwords, which are never written.
    """
    base = next(file for file in (path, origin, TEMPLATE) if file and file.exists())
    old, text = load_config(base), YamlText(base.read_text(encoding="utf-8-sig"))
    before, after = _sections(old), _sections(config)
    for section, values in after.items():
        for key in (key for key in values if values[key] != before[section][key]):
            text.put([section, key], values[key])
    variables, layouts = [], [_drawn(source) for source in old.choose_sources()]
    for source in config.choose_sources():
        if (place := _find(old, source)) is not None:
            if layouts[place] != _drawn(source) and not text.is_mapping(["sources", place]):
                text.put(["sources", place], _entry(old.sources[place]))
            _write_layout(text, ["sources", place], layouts[place], source)
            layouts[place] = _drawn(source)
        else:
            variable = next(name for n in count(1) if (name := f"CAMERA{n}_PASSWORD") not in text.text)
            address = conceal(source.address, variable)
            variables += [variable] if address != source.address else []
            text.append(["sources"], _entry(source) | {"address": address}, spread=True)
            _write_layout(text, ["sources", len(layouts)], _drawn(old), source)
            layouts.append(_drawn(source))
    with replacing(path) as draft:
        draft.write_text(text.text, encoding="utf-8")
        with suppress(SettingsError):  # a service starts from this file, so it is read back before it takes its place
            saved = load_config(draft)
            drawn = [_drawn(source) for source in saved.choose_sources()]
            if _sections(saved) == after and drawn == layouts:
                return variables
        raise SettingsError(f"{base}: a changed setting is shared by a YAML anchor; write it out, or save a new file")


def _sections(config: Config) -> dict[str, Any]:
    """Those that decide the counts."""
    return config.model_dump(mode="json", include={"detector", "tracker", "capture"})


def _find(old: Config, source: SourceSettings) -> int | None:
    """The file's entry for a source, whatever stands for its password there."""
    same = (
        entry.name == source.name if entry.name and source.name else redact(entry.address) == redact(source.address)
        for entry in old.sources
    )
    return next((place for place, found in enumerate(same) if found), None)


def _entry(source: SourceSettings) -> dict[str, Any]:
    return source.model_dump(mode="json", exclude=set(Layout.model_fields), exclude_none=True)


def _drawn(layout: Layout) -> dict[str, Any]:
    return layout.model_dump(mode="json", include=set(Layout.model_fields))


def _write_layout(text: YamlText, keys: Keys, before: dict[str, Any], layout: Layout) -> None:
    for key, shapes in _drawn(layout).items():
        if shapes != before[key]:
            text.update_list([*keys, key], before[key], shapes)
