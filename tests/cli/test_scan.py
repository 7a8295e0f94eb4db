import json
import shutil

from tests.scanning.footage import remux
from tests.scenes import LINE, session_for


def report(surveil, *options):
    return json.loads(surveil("report", "--json", *options).out)


def test_it_says_which_clock_it_used_and_adds_nothing_twice(surveil, walker_video, tmp_path, timezone):
    timezone("Europe/Berlin")
    video = remux(walker_video, tmp_path / "door.mp4", creation_time="2026-03-14T09:00:00Z")
    (tmp_path / "bad.mp4").write_text("not a video")
    done = surveil("scan", "bad.mp4", f"../{tmp_path.name}/door.mp4", "--threads", 1, "--counts-only")
    assert done.status == 1 and "bad.mp4: not a video" in done.err and not done.out
    assert "from 2026-03-14 10:00:00 CET, by its metadata" in done.err and "1 visit(s) in 0:00:05" in done.err
    again = surveil("scan", video, "--threads", 1, "--start", "2026-01-01 08:00")
    assert again.status == 0 and "stays so" in again.err and "1 file(s) were in the log already" in again.err
    [visit] = report(surveil)["visits"]
    assert visit["source"] == f"{tmp_path.name}/door"
    assert visit["first_seen"].startswith("2026-03-14T10:00:00") and visit["picture"] is None


def test_files_follow_a_given_start(surveil, walker_video, tmp_path):
    remux(walker_video, tmp_path / "part2.mp4", 0, 2), remux(walker_video, tmp_path / "part10.mp4", 2)
    done = surveil("scan", tmp_path, "--start", "2026-03-14 09:00", "--name", "door", "--threads", 1)
    assert done.status == 0 and "part10.mp4: door from 2026-03-14 09:00:02" in done.err
    [visit] = report(surveil)["visits"]
    assert visit["source"] == "door" and visit["dwell"] > 3.5


def test_bad_usage(surveil, walker_video):
    assert surveil("scan", walker_video, "--start", "soon").status == 2
    assert surveil("scan", walker_video, "--start", "today", "--clock", "name").status == 2
    assert surveil("scan", walker_video, "--fps", "nan").status == 2
    assert surveil("scan", walker_video, "--model", "none.npz").status == 1


def test_a_report_counts_new_lines_and_zones_as_a_run_would_have(surveil, video, tmp_path):
    zone = {"name": "left", "points": [[0, 0], [0.4, 0], [0.4, 1], [0, 1]]}
    layout = {"lines": [LINE, {"name": "unused", "points": [[0, 0], [0.01, 0]]}], "zones": [zone]}
    sources = [{"address": str(video), "start": "2026-03-14T09:00:00Z"}]
    moved = {"lines": [LINE | {"points": [[0, 0.3], [0.5, 0.3]]}]}
    for db, drawn in ("live.db", layout), ("surveil.db", moved):
        list(session_for(sources=sources, log={"db": tmp_path / db, "counts_only": True}, **drawn).results())
    (tmp_path / "new.yaml").write_text(json.dumps(layout))
    before = shutil.copy("surveil.db", tmp_path / "before").read_bytes()
    recounted, live = report(surveil, "--config", "new.yaml"), report(surveil, "--db", "live.db")
    assert recounted == live and live["totals"][0]["lines"] == {
        "door": {"in": 1, "out": 1},
        "unused": {"in": 0, "out": 0},
    }
    assert (tmp_path / "surveil.db").read_bytes() == before


def test_a_run_logs_motion_and_reports_show_it(surveil, video, tmp_path):
    list(session_for(video, log={"db": tmp_path / "surveil.db"}, detector={"min_score": 1}).results())
    [span] = report(surveil)["motion"]
    assert span["address"] == str(video) and span["position"] < 1 and span["seconds"] > 3
    assert "Motion with no face: 1 span(s)" in surveil("report").out
    assert len(surveil("report", "--motion").out.splitlines()) == 2
    assert "<h2>Motion with no face" in surveil("report", "--html").out
