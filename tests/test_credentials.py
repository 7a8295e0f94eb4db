import random
import string
from urllib.parse import unquote, urlsplit

import pytest

from surveil.credentials import expand_url, redact
from surveil.errors import SettingsError


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:pw@cam:554/a", "rtsp://admin@cam:554/a"),
        ("rtsp://admin:/p@s:s#@cam/a", "rtsp://admin@cam/a"),
        ("rtsp://me@example.com:pw@cam/a", "rtsp://me@example.com@cam/a"),
        ("admin:pw@cam/a", "admin@cam/a"),
        ("--db=rtsp://admin:pw@cam", "--db=rtsp://admin@cam"),
        ("rtsp://cam/user=admin&password=pw&channel=1", "rtsp://cam/user=admin&password=***&channel=1"),
        ("http://cam/video.cgi?loginuse=a&loginpas=pw", "http://cam/video.cgi?loginuse=a&loginpas=***"),
        ("rtsp://admin@cam:554/a", "rtsp://admin@cam:554/a"),
        ("clips/door.mp4", "clips/door.mp4"),
    ],
)
def test_redact(address, shown):
    assert redact(address) == shown


def test_any_password_reaches_the_camera_and_is_never_shown(monkeypatch):
    rng = random.Random(0)
    for _ in range(300):
        password = "x" + "".join(rng.choices(string.ascii_letters + string.punctuation + " é", k=10))
        monkeypatch.setenv("PW", password)
        for written in ["${PW}"] if "%" in password else ["${PW}", password]:
            address = f"rtsp://admin:{written}@cam:554/a"
            parts = urlsplit(expand_url(address))
            assert (unquote(parts.password), parts.hostname, parts.path) == (password, "cam", "/a")
            assert redact(address) == "rtsp://admin@cam:554/a"


def test_a_missing_variable_is_named():
    with pytest.raises(SettingsError, match="NO_SUCH_PASSWORD is not set"):
        expand_url("rtsp://a:${NO_SUCH_PASSWORD}@cam")
