"""Passwords: taking them from the environment, and keeping them out of everything that is shown or stored."""

import os
import re
from urllib.parse import quote

from surveil.errors import SettingsError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
# People paste passwords with @, / and # unescaped, so a login runs to the last @.
_LOGIN = re.compile(r"^(?P<user>(?>(?:[^:]*:/+)?)[^:/]*):(?P<password>.*)@")
# Some cameras take the password in the path or the query.
_PARAMETER = re.compile(r"((?:pass(?:w(?:or)?d)?|pwd|pas|token|secret|key|auth|sig(?:nature)?)=)[^&\s]*", re.I)


def redact(address: str) -> str:
    """The address without its password."""
    return _PARAMETER.sub(r"\1***", _LOGIN.sub(r"\g<user>@", address))


def expand(text: str) -> str:
    """Replace each ${NAME} by that environment variable."""
    try:
        return _VARIABLE.sub(lambda match: os.environ[match[1]], text)
    except KeyError as error:
        raise SettingsError(f"the environment variable {error.args[0]} is not set") from None


def expand_url(address: str) -> str:
    """The URL to connect to: variables replaced, and the password escaped."""
    login = _LOGIN.match(address)
    if not login or re.match(r"\d{1,5}/", login["password"]):  # host:port/path@more holds no login
        return expand(address)
    password = login["password"]
    escaped = quote(expand(password), safe="" if _VARIABLE.search(password) else "%")
    return f"{expand(login['user'])}:{escaped}@{expand(address[login.end() :])}"
