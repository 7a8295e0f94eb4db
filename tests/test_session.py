import json

import pytest

import surveil
from surveil.errors import InputError, SettingsError
from surveil.log.report import Report
from tests.scenes import session_for


def test_watch_yields_each_frame_and_writes_no_log(walker_video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = list(surveil.watch(walker_video, min_face=30))
    assert [result.frame.index for result in results] == list(range(75))
    assert [track.person for track in results[-1].tracks] == [1]
    assert "static" in [track.state for track in results[-1].others]
    assert json.dumps(results[-1].records()) and not list(tmp_path.iterdir())


def test_leaving_watch_early_closes_the_visits(walker_video, tmp_path):
    for result in surveil.watch(walker_video, db=tmp_path / "a.db"):
        if result.tracks:
            break
    with Report(tmp_path / "a.db") as report:
        assert [visit["state"] for visit in report.visits()] == ["closed"]


def test_watch_names_what_is_wrong(tmp_path):
    (tmp_path / "a.mp4").write_text("text")
    with pytest.raises(InputError, match="not a video"):
        list(surveil.watch(tmp_path / "a.mp4"))
    with pytest.raises(SettingsError, match="min_fase: unknown setting"):
        list(surveil.watch(tmp_path / "a.mp4", min_fase=3))


def test_sources_need_to_be_there_and_distinct(video):
    with pytest.raises(SettingsError, match="no source"):
        session_for()
    with pytest.raises(SettingsError, match="two sources"):
        session_for(video, video)
