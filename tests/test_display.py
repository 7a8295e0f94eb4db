import sys

import pytest

from surveil.gui.display import has_display

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        ("raise ImportError('libEGL.so.1: cannot open')", "ImportError: libEGL.so.1: cannot open. If a library"),
        ("raise SystemExit('libxcb-cursor0 is needed.\\nReinstall.')", "libxcb-cursor0 is needed. If a library"),
        ("raise SystemExit('could not connect to display :9\\nlibxcb-cursor0 is needed')", "display :9\n"),
    ],
)
def test_it_says_why_qt_cannot_start(tmp_path, monkeypatch, caplog, failure, words):
    (tmp_path / "PyQt6.py").write_text(failure)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert not has_display() and words in caplog.text


def test_a_machine_with_no_display_gets_no_warning(monkeypatch, caplog):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM":
        monkeypatch.delenv(name, raising=False)
    assert not has_display() and not caplog.text
