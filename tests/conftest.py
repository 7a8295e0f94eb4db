import os
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from surveil import machine_code
from surveil.cli import main
from tests import scenes, servers

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
with suppress(ImportError):  # pytest-qt would end the whole run on a server that lacks libGL
    import_module("PyQt6.QtWidgets")
    pytest_plugins = ["pytestqt.plugin"]


@pytest.fixture(scope="session", autouse=True)
def kernels_do_without_numba():
    """One that calls numba's helpers, as `reshape` does, would be compiled again in every run."""
    link, needs = machine_code.link, set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(machine_code, "link", lambda code, classes: needs.update(code.needs) or link(code, classes))
        yield
    assert not [name for name in needs if name.startswith(("numba_", "NRT_"))]


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data, which is not part of the project."""
    path = Path(os.environ.get("SURVEIL_SHARED", Path(__file__).parents[2] / "shared"))
    if not (path / "data").is_dir():
        pytest.skip("the reference data is not here; SURVEIL_SHARED names its folder")
    return path


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """110 frames in which one square goes down the picture and another goes up."""
    return scenes.write_video(tmp_path_factory.mktemp("video") / "door.mp4")


@pytest.fixture(scope="session")
def walker_video(tmp_path_factory):
    """75 frames of the demo's first person and its poster, for the real detector."""
    from surveil import demo

    path = tmp_path_factory.mktemp("video") / "walker.mp4"
    demo.write_video(path, demo.CAST[:1], seconds=5, fps=15)
    return path


@pytest.fixture
def surveil(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def timezone():
    """Sets the local time zone."""
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be set here")
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


@pytest.fixture
def camera(tmp_path):
    server = servers.RtspCamera(tmp_path)
    yield server
    server.kill()


@pytest.fixture
def broker(tmp_path):
    server = servers.Broker(tmp_path)
    yield server
    server.kill()
