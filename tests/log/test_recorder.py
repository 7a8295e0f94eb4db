import sqlite3
import stat
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from surveil.errors import InputError, SurveilError
from surveil.log import recorder as recorder_module
from surveil.log.recorder import Recorder
from surveil.log.report import Report
from surveil.log.settings import LogSettings
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.video import VideoReader
from tests.scenes import LINE, TWO_VISITS, monitor_for, play, session_for, together, walk, write_video
from tests.servers import wait_for


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "FLUSH_SECONDS", 0.02)
    return tmp_path / "a?#%.db"


def start(db, **settings):
    return Recorder(db, LogSettings(**{"min_free_megabytes": 0} | settings))


def feed(recorder, script=TWO_VISITS, seconds=4.4, epoch=1_800_000_000.0):
    for result in play(script, seconds, monitor=monitor_for({"lines": [LINE]}, recorder.next_person), epoch=epoch):
        recorder.write(result)


def record(db, epoch=1_800_000_000.0, **settings):
    with closing(start(db, **settings)) as recorder:
        feed(recorder, epoch=epoch)


def visits(db):
    with Report(db) as report:
        return list(report.visits())


def query(db, sql):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(sql).fetchall()


def test_everything_is_stored_privately_and_numbers_go_on(db, tmp_path):
    record(db)
    first, second = visits(db)
    assert (first["person"], first["position"], first["dwell"], first["state"]) == (1, 0.52, 1.48, "closed")
    assert query(db, "SELECT count(*) FROM detections") == [(first["detections"] + second["detections"],)]
    assert query(db, "SELECT person, direction FROM crossings") == [(1, "in"), (2, "out")]
    assert cv2.imread(first["picture"]).max() > 200
    assert all(not stat.S_IMODE(path.stat().st_mode) & 0o077 for path in tmp_path.rglob("*"))
    record(db, epoch=1_800_000_100.0)
    assert [visit["person"] for visit in visits(db)] == [1, 2, 3, 4]


def test_it_can_be_read_while_it_is_written_but_not_written_twice(db):
    with closing(start(db)) as recorder:
        for result in play(TWO_VISITS, 1.5, monitor=monitor_for(None, recorder.next_person))[:-1]:
            recorder.write(result)
        wait_for(lambda: visits(db))
        with pytest.raises(SurveilError, match="another run is writing"):
            start(db)
        assert visits(db)[0]["state"] == "open"


def test_setting_the_clock_does_not_change_a_dwell(db):
    with closing(start(db)) as recorder:
        for result in play(TWO_VISITS, 2.2, monitor=monitor_for(None, recorder.next_person)):
            recorder.write(replace(result, epoch=result.epoch - 3600) if result.time > 1.5 else result)
            if result.time == 1.48:
                wait_for(lambda: visits(db))
    assert [visit["dwell"] for visit in visits(db)] == [1.48]


def test_counts_only_stores_no_picture(db, tmp_path):
    record(db, counts_only=True)
    assert [visit["picture"] for visit in visits(db)] == [None, None]
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_with_little_disk_pictures_stop_and_counting_goes_on(db, caplog):
    record(db, min_free_megabytes=1e12)
    assert [visit["picture"] for visit in visits(db)] == [None, None]
    assert caplog.text.count("pictures and clips stop, counting goes on") == 1


def test_a_picture_that_cannot_be_written_does_not_stop_counting(db, caplog):
    Path(f"{db}.files").write_text("in the way")
    record(db)
    assert len(visits(db)) == 2 and "cannot be kept" in caplog.text


def test_a_full_disk_gives_up_detections_before_counts(db, caplog):
    with closing(start(db)) as recorder:
        recorder._store.connection.execute("PRAGMA max_page_count = 1")  # no more than it has
        feed(recorder, lambda t: TWO_VISITS(t / 3), 13)
    assert len(visits(db)) == 2 and "disk is full" in caplog.text


@pytest.mark.parametrize("recovers", [True, False])
def test_counts_wait_while_the_log_cannot_be_written(db, caplog, recovers):
    recorder = start(db)
    recorder._store.connection.execute("PRAGMA busy_timeout = 10")
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN IMMEDIATE")
        feed(recorder)
        wait_for(lambda: "held in memory" in caplog.text)
        if not recovers:
            with pytest.raises(SurveilError, match=r"2 visit\(s\) were not saved"):
                recorder.close()
            return
    recorder.close()
    assert len(visits(db)) == 2 and query(db, "SELECT count(*) FROM crossings") == [(2,)]


def test_retention_deletes_only_when_asked_and_only_its_own_files(db, tmp_path):
    record(db, epoch=time.time() - 10 * 86400)
    old = Path(visits(db)[0]["picture"])
    foreign, outside = old.with_name("mine.jpg"), tmp_path / "outside.jpg"
    foreign.touch(), outside.touch()
    query(db, "INSERT INTO files VALUES ('../outside.jpg', 'door', NULL, 0, 0, 1)")
    record(db, epoch=time.time() - 100)
    assert old.exists()
    start(db, keep_days=5).close()
    assert [bool(visit["picture"]) for visit in visits(db)] == [False, False, True, True]
    start(db, keep_megabytes=1.5e-6 * Path(visits(db)[3]["picture"]).stat().st_size).close()
    assert [bool(visit["picture"]) for visit in visits(db)] == [False, False, False, True]
    assert foreign.exists() and outside.exists() and not old.exists()


@pytest.mark.parametrize("suffix", ["mp4", "ts", "h264"])
def test_a_clip_holds_the_very_frames_around_its_visit(db, tmp_path, suffix):
    script = together(walk((4, 60, 30), (5, 60, 210)), walk((11, 60, 30), (12, 60, 210)))
    video = write_video(tmp_path / f"a.{suffix}", script, 14)
    log = {"db": db, "clips": True, "clip_margin": 1, "min_free_megabytes": 0}
    source = [result.frame.grey for result in session_for(video, log=log).results() if result.frame]
    [first], [second] = (visit["clips"] for visit in visits(db))
    with VideoReader(Path(first), "clip", CaptureSettings()) as reader:
        clip = [frame.grey for frame in reader.frames()]
    before = next(i for i, image in enumerate(clip) if image.max() > 100)
    assert first != second and 25 <= before <= 70 and 50 <= len(clip) - before <= 80
    assert all(np.array_equal(clip[before + i], source[100 + i]) for i in range(25))


def test_foreign_and_newer_files_are_refused_untouched(db, tmp_path):
    (tmp_path / "text.db").write_text("Some words, and enough of them to fill the header of a database. " * 9)
    query(tmp_path / "other.db", "CREATE TABLE mine (a)")
    record(db)
    query(db, "PRAGMA user_version = 99")
    for path, cause in (
        (tmp_path / "text.db", "not a database"),
        (tmp_path / "other.db", "not a surveil"),
        (db, "newer"),
    ):
        before = path.read_bytes()
        for opener in start, Report:
            with pytest.raises(InputError, match=cause):
                opener(path)
        assert path.read_bytes() == before
