"""What the window remembers between runs: its layout, its look and the recent sources."""

import json
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QByteArray, QSettings

from surveil.credentials import conceal, split_password

VERSION = 1
RECENT = 10


class Memory:
    """Whatever is missing, damaged or of another version reads as its default."""

    def __init__(self, path: Path | None = None) -> None:
        form = QSettings.Format.IniFormat
        self._file = (
            QSettings(str(path), form) if path else QSettings(form, QSettings.Scope.UserScope, "surveil", "window")
        )
        self._file.beginGroup(f"version{VERSION}")

    def get(self, key: str, default: Any) -> Any:
        try:
            value = json.loads(self._file.value(key, "null"))
        except (TypeError, ValueError):
            return default
        return value if type(value) is type(default) else default

    def put(self, key: str, value: Any) -> None:
        self._file.setValue(key, json.dumps(value))

    def get_bytes(self, key: str) -> QByteArray:
        return QByteArray.fromBase64(self.get(key, "").encode(errors="replace"))

    def put_bytes(self, key: str, value: QByteArray) -> None:
        self.put(key, value.toBase64().data().decode())

    @property
    def recent(self) -> list[str]:
        return [address for address in self.get("recent", []) if isinstance(address, str)]

    def remember(self, address: str) -> None:
        """A password is replaced by ${PASSWORD}, and asked for when the source is opened again."""
        if "://" not in address and not address.isdecimal() and not address.startswith("${"):
            if not Path(address).exists():  # it may be a mistyped URL, password and all
                return
            address = str(Path(address).absolute())
        else:
            address = conceal(split_password(address)[0], "PASSWORD")
        self.put("recent", [address, *(other for other in self.recent if other != address)][:RECENT])

    def flush(self) -> None:
        self._file.sync()
