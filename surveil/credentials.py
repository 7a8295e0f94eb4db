"""Passwords: taking them from the environment, and keeping them out of everything that is shown or stored."""

import os
import re
from urllib.parse import quote, unquote

from surveil.errors import SettingsError

PASSWORD = "${PASSWORD}"

_VARIABLE = re.compile(r"\$\{(\w+)\}")
# People paste passwords with @, / and # unescaped, so a login runs to the last @.
_LOGIN = re.compile(r"^(?P<user>(?>(?:[^:]*:/+)?)[^:/]*):(?P<password>.*)@")
# Some cameras take the password in the path or the query.
_PARAMETER = re.compile(r"((?:pass(?:w(?:or)?d)?|pwd|pas|token|secret|key|auth|sig(?:nature)?)=)[^&\s]*", re.I)


def redact(address: str) -> str:
    """The address without its password."""
    return _PARAMETER.sub(r"\1***", _LOGIN.sub(r"\g<user>@", address))


def conceal(address: str, variable: str) -> str:
    """The address with ${variable} in place of each password that is written out."""

    def hidden(secret: str) -> str:
        return secret if not secret or _VARIABLE.fullmatch(secret) else f"${{{variable}}}"

    address = _LOGIN.sub(lambda login: f"{login['user']}:{hidden(login['password'])}@", address)
    return _PARAMETER.sub(lambda match: match[1] + hidden(match[0][len(match[1]) :]), address)


def split_password(address: str) -> tuple[str, str]:
    """The address with ${PASSWORD} where it needs one, and the password if it was written out."""
    login, parameter = _LOGIN.match(address), _PARAMETER.search(address)
    if login and conceal(login[0], "PASSWORD") != login[0]:
        start, stop, password = *login.span("password"), unquote(login["password"])
    elif parameter and conceal(parameter[0], "PASSWORD") != parameter[0]:
        start, stop, password = parameter.end(1), parameter.end(), unquote(parameter[0][len(parameter[1]) :])
    else:
        return address, ""
    return address[:start] + PASSWORD + address[stop:], password


def join_password(address: str, password: str) -> str:
    """The inverse of `split_password`; the password may also follow a bare user name."""
    if not password:
        return address
    if PASSWORD not in address:
        address = re.sub(r"^(\w+://[^:/@]*)@", lambda login: f"{login[1]}:{PASSWORD}@", address)
    if PASSWORD not in address:
        raise SettingsError("a password needs a user name, as in rtsp://admin@192.168.1.20/stream1")
    return address.replace(PASSWORD, quote(password, safe=""))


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
