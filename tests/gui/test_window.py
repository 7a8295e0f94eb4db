import sys

import pytest

from surveil.gui.display import has_display
from surveil.log.report import Report
from tests.scenes import LINE, session_for

window_module = pytest.importorskip("surveil.gui.window", reason="Qt's libraries are missing", exc_type=ImportError)


def test_it_shows_boxes_and_timings_and_closing_it_closes_the_log(qtbot, video, tmp_path):
    session = session_for(video, delay=lambda: 0.03, lines=[LINE], log={"db": tmp_path / "a.db"})
    window = window_module.Window(session)
    qtbot.addWidget(window)
    window.show()
    [view] = window.views.values()
    qtbot.waitUntil(lambda: bool(view.result and view.result.tracks and window.plot.curves), timeout=30_000)
    image = view.grab().toImage()
    assert any(image.pixelColor(x, y).name() == "#3ddc84" for x in range(200, 320) for y in range(0, 520, 10))
    assert set(window.plot.curves) == {"decode", "scan", "track"}
    window.close()
    window.worker.join()
    with Report(tmp_path / "a.db") as report:
        assert {visit["state"] for visit in report.visits()} == {"closed"}


def test_an_error_in_the_pipeline_closes_the_window_and_is_raised(qapp, video):
    with pytest.raises(ZeroDivisionError):
        window_module.show(session_for(video, delay=lambda: 1 / 0))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_platform_that_does_not_work_is_no_display(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-platform")
    assert not has_display()
