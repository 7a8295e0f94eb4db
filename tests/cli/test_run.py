"""With the real detector."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.servers import virtual_display, wait_for


def visits(surveil):
    return json.loads(surveil("report", "--json").out or "{}").get("visits")


@contextmanager
def launched(*arguments, **environment):
    """The command in a process of its own, once it has counted someone."""
    command = [sys.executable, "-m", "surveil", "run", *arguments, "--jsonl", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            assert any('"person": 1' in line for line in process.stdout)
            yield process
        finally:
            process.kill()


def test_a_file_gives_a_line_a_frame_and_a_log(surveil, walker_video):
    done = surveil("run", walker_video, "--headless", "--jsonl", "-")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert done.status == 0 and "1 visit(s) in 75 frames" in done.err
    assert [(line["source"], line["frame"]) for line in lines] == [(str(walker_video), i) for i in range(75)]
    assert {face["person"] for line in lines for face in line["faces"]} == {None, 1}
    [visit] = visits(surveil)
    assert visit["dwell"] > 3.5 and Path(visit["picture"]).is_file()


def test_a_failed_source_sets_the_status_while_the_other_finishes(surveil, walker_video):
    done = surveil("run", "gone.mp4", walker_video, "--headless", "--counts-only")
    assert done.status == 1 and "gone.mp4: No such file" in done.err
    assert [visit["picture"] for visit in visits(surveil)] == [None]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_the_lines_does_not_stop_counting(surveil, walker_video):
    done = surveil("run", walker_video, "--headless", "--jsonl", "/dev/full")
    assert done.status == 1 and "No space left" in done.err and len(visits(surveil)) == 1


def test_jsonl_never_overwrites_the_input(surveil, walker_video):
    done = surveil("run", walker_video, "--headless", "--jsonl", walker_video)
    assert done.status == 2 and "would overwrite" in done.err


def test_the_demo_runs_headless_where_there_is_no_display(surveil, monkeypatch, tmp_path):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM":
        monkeypatch.delenv(name, raising=False)
    done = surveil("demo", *[] if sys.platform == "linux" else ["--headless"])
    assert done.status == 0 and "synthetic" in done.err and not list(tmp_path.iterdir())
    assert "demo: 4 visit(s) in 450 frames; entrance: 3 in, 1 out" in done.err


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_loses_nothing(surveil, camera, walker_video, stop):
    camera.start(walker_video)
    with launched(camera.url(), "--headless") as process:
        process.send_signal(stop)
        process.stdout.read()
        assert process.wait() == 0
    assert {visit["state"] for visit in visits(surveil)} == {"closed"}


def test_after_a_kill_the_log_is_sound_and_the_next_run_tidies_up(surveil, camera, walker_video):
    camera.start(walker_video)
    with launched(camera.url(), "--headless"):
        wait_for(lambda: visits(surveil))
    with closing(sqlite3.connect("surveil.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert visits(surveil)[0]["state"] == "open"
    assert surveil("run", walker_video, "--headless").status == 0
    first, *_, last = visits(surveil)
    assert first["state"] == "interrupted" and last["person"] > 1000


def test_ctrl_c_ends_a_real_window(surveil, walker_video, tmp_path):
    with virtual_display() as display, launched(walker_video, **display, XDG_CONFIG_HOME=str(tmp_path)) as process:
        assert "libqxcb" in Path(f"/proc/{process.pid}/maps").read_text()
        process.send_signal(signal.SIGINT)
        process.stdout.read()
        assert process.wait() == 0
    assert [visit["state"] for visit in visits(surveil)] == ["closed"]
