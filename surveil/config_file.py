"""Reading a settings file's YAML. What PyYAML quotes from it is left out of messages: it may be a password."""

import re
from pathlib import Path
from typing import Any

import yaml

from surveil.errors import SettingsError

MAX_BYTES = 1_000_000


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


def read_values(path: Path | str) -> dict[Any, Any]:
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
    return values or {}
