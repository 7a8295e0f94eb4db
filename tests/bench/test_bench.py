"""What the benchmark measures and says. No test here depends on how fast anything is."""

import json
import shlex
import sys

import cv2
import numpy as np
import pytest

from surveil.bench import calls, peers
from surveil.bench.footage import read_footage, tiled
from surveil.bench.processes import time_command
from surveil.bench.timings import Comparison, Timing
from surveil.cascade.storage import shipped_models
from surveil.errors import SurveilError
from tests.scenes import write_video

PYTHON = shlex.quote(sys.executable)


def test_settings_are_varied_one_at_a_time_beside_the_peers(surveil, video, tmp_path, monkeypatch):
    shapes = set()
    monkeypatch.setattr(peers, "installed", lambda yunet: ["other"])
    monkeypatch.setattr(peers, "load", lambda *_: lambda image: shapes.add(image.shape))
    monkeypatch.setattr(calls, "SIZES", {"small": (64, 48)})
    monkeypatch.setattr(calls, "shipped_models", lambda: ["default", str(shipped_models()["default"])])
    options = "--only settings --repeats 1 --threads 3 --min-face 48 --json a.json --plot a.png"
    done = surveil("bench", video, *options.split())
    [comparison] = json.loads((tmp_path / "a.json").read_text())["comparisons"]
    names = [row["name"] for row in comparison["timings"]]
    assert done.status == 0 and all(name in done.out for name in names) and shapes == {(240, 320, 3)}
    assert names[:3] == ["surveil, 1 thread", "other", "frame small"] and names[-2:] == ["2 threads", "3 threads"]
    assert {"smallest face 24 px", "mode upright", "no verifier"} < set(names)
    assert not {"smallest face 48 px", "mode full", "model default"} & set(names)
    assert cv2.imread(str(tmp_path / "a.png")).std() > 0


def test_whole_processes_run_without_the_users_log_and_outlive_a_failing_peer(surveil, tmp_path):
    video = write_video(tmp_path / "a {b} c.mp4", seconds=0.4)
    (tmp_path / "a.yaml").write_text("log: {db: mine.db}\nmasks: [[[0, 0], [0.1, 0], [0, 0.1]]]")
    good = f"good={PYTHON} -c 'import os, sys; os.stat(sys.argv[1])' {{}}"
    bad = f"bad={PYTHON} -c 'exit(\"no weights\")' {{}}"
    options = "--only pipeline --repeats 1 --threads 1 --config a.yaml --json a.json"
    done = surveil("bench", video, "--peer", good, "--peer", bad, *options.split())
    [comparison] = json.loads((tmp_path / "a.json").read_text())["comparisons"]
    rows = {row["name"]: row for row in comparison["timings"]}
    assert done.status == 1 and "peer bad failed: no weights" in done.err and "peer bad" not in rows
    assert {"surveil, 1 thread", "surveil, 1 thread, full scans", "decoding alone", "peer good"} < set(rows)
    assert "320x240, 10 frames" in comparison["title"] and not (tmp_path / "mine.db").exists()


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("gone.mp4", 2, "does not exist"),
        ("text.mp4 --json a.json", 1, "not a video"),
        ("text.mp4 --json text.mp4", 2, "--json would overwrite"),
        ("--json a.png --plot a.png", 2, "--plot would overwrite"),
        ("--plot a.doc", 2, "must end in .png"),
        ("--json gone/a.json", 1, "No such file"),
        ("--peer a=b", 2, "expected NAME=COMMAND"),
        ("--peer a='{}", 2, "no closing quotation"),
        ("--peer a={} --peer a={}", 2, "two peers are named"),
        ("--yunet text.mp4", 1, "cannot run this as YuNet"),
    ],
)
def test_bad_input_is_refused_before_any_timing(surveil, tmp_path, options, status, cause):
    (tmp_path / "text.mp4").write_text("text")
    done = surveil("bench", *options.split())
    assert (done.status, done.out) == (status, "") and cause in done.err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["text.mp4"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows tells only the elapsed time")
def test_a_process_is_charged_for_its_own_memory_and_not_for_waiting():
    ballast = np.ones(100_000_000, np.uint8)
    small = time_command([sys.executable, "-S", "-c", "import time; time.sleep(0.2)"])
    large = time_command([sys.executable, "-S", "-c", "b'a' * 80_000_000"])
    assert small.megabytes < 80 < large.megabytes < ballast.nbytes / 1e6 + 20
    assert small.elapsed - small.processor > 0.1
    with pytest.raises(SurveilError, match="no-such-program: No such file"):
        time_command(["no-such-program"])


def test_ratios_are_of_medians_and_fall_back_on_elapsed_time():
    typical = Timing.typical([Timing(1, 4), Timing(2, 5), Timing(9, 6)])
    comparison = Comparison("title", "ms", {"a": typical, "b": Timing(None, 10), "c": Timing(1, 1)})
    assert typical == (2, 5, None) and (comparison.ratios("b"), comparison.ratios("c")) == ((5, 2), (0.5, 0.2))
    assert "2000.00" in comparison.text() and "MB" not in comparison.text()


def test_samples_span_the_video_and_keep_their_detail_at_any_size(video):
    footage = read_footage(video, "door")
    assert footage.frames == 110 and len(footage.samples) == 14
    large = tiled(first := footage.samples[4], 700, 200)
    assert large.shape == (200, 700, 3) and (large[:, 320:640] == first[:200]).all()


def test_yunet_runs_through_opencv(shared, walker_video):
    weights = shared / "peers/yunet_n_dynamic.onnx"
    assert peers.installed(weights)[-2:] == ["yunet", "yunet-half"]
    assert len(peers.load("yunet", 24, weights)(read_footage(walker_video, "").samples[5])[1]) == 2
