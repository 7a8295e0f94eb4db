"""The base of every part's settings: frozen, with unknown keys and bad values refused by name."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from surveil.errors import SettingsError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], origin: str = "") -> Self:
        """Validate `values`; the error names the key, after `origin` (a file's name) if there is one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            cause = "unknown setting" if first["type"] == "extra_forbidden" else first["msg"]
            parts = (origin, key, cause.removeprefix("Value error, "))
            raise SettingsError(": ".join(filter(None, parts))) from None
