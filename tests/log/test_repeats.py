import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from surveil.log import schema
from surveil.log.footage import recognise
from surveil.log.report import Report
from surveil.log.review import replace_repeats
from tests.scanning.footage import NINE, query, record, scan, visits
from tests.scenes import LINE, TWO_VISITS, session_for


@pytest.fixture
def db(tmp_path):
    return tmp_path / "a.db"


@pytest.fixture
def recording(tmp_path):
    return record(tmp_path / "nvr", TWO_VISITS, 0, 5)


def run(db, video, until=99, name=None, **settings):
    """Gives the run's source and epoch."""
    session = session_for(sources=[{"address": str(video), "name": name}], log={"db": db}, lines=[LINE], **settings)
    with closing(session.results()) as results:
        for result in results:
            if result.time >= until:
                break
    return result.source, result.epoch


def people(db):
    with Report(db) as report:
        return sorted(visit["person"] for visit in report.visits())


def test_a_scan_takes_the_place_of_runs_of_the_same_footage(db, recording, tmp_path):
    run(db, shutil.copy(recording, tmp_path / "copy.mp4"))
    run(db, recording, name="door")
    scan(db, recording, chunk=2, lines=[LINE])
    scan(tmp_path / "alone.db", recording, chunk=2, lines=[LINE])
    assert visits(db) == visits(tmp_path / "alone.db") and len(visits(db)) == 2
    with Report(db) as report:
        assert report.sources == ["nvr/door"] and report.stop < NINE + 6 and not report.outages()


def test_a_replay_of_what_was_scanned_changes_no_count(db, recording):
    scan(db, recording)
    before = visits(db)
    replace_repeats(db, [run(db, recording)])
    assert visits(db) == before and people(db) == [1, 2]


def test_a_later_analysis_replaces_an_earlier_as_far_as_it_got(db, recording):
    run(db, recording)
    replace_repeats(db, [run(db, recording, until=2)])
    assert people(db) == [2, 3]
    replace_repeats(db, [run(db, recording)])
    assert people(db) == [4, 5]
    with Report(db) as report:
        [total] = report.totals()
    assert total.watched == pytest.approx(4.9) and total.lines == {"door": {"in": 1, "out": 1}}


def test_motion_counts_once_too(db, recording):
    replace_repeats(db, [run(db, recording, detector={"min_score": 1}) for _ in range(2)])
    with Report(db) as report:
        assert len(report.motion()) == 1


def test_a_headless_run_adds_the_visits_again_and_says_so(db, recording, caplog):
    caplog.set_level("INFO")
    run(db, recording)
    assert "in the log already" not in caplog.text
    run(db, recording)
    assert "in the log already" in caplog.text and people(db) == [1, 2, 3, 4]


def test_other_names_and_other_footage_at_one_address_stay(db, recording):
    runs = [run(db, recording, name=name) for name in ("left", "right", None)]
    record(recording.parent, TWO_VISITS, 0, 6)
    replace_repeats(db, [*runs, run(db, recording)])
    assert people(db) == list(range(1, 9))


def test_a_folder_is_known_by_its_pictures_and_a_stream_not_at_all(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "1.png").write_text("one")
    before = recognise(str(tmp_path / "a"))
    assert before and recognise(str((tmp_path / "a").rename(tmp_path / "b"))) == before
    os.utime(tmp_path / "b" / "1.png", (0, 0))
    assert recognise(str(tmp_path / "b")) != before
    assert recognise("rtsp://camera/" + "x" * 5000) is recognise("camera 0") is None


def test_a_log_of_version_2_is_read_as_it_is_and_brought_up_to_date_by_a_writer(db, recording, tmp_path):
    run(new := tmp_path / "new.db", recording)
    with closing(sqlite3.connect(db)) as old, old:
        stamps = f"PRAGMA application_id = {schema.APPLICATION_ID}; PRAGMA user_version = 2;"
        old.executescript(";".join([*schema.MIGRATIONS[:2], stamps]))
        old.execute("ATTACH ? AS new", (str(new),))
        for table in "uptime", "visits", "detections", "crossings":
            old.execute(f"INSERT INTO {table} SELECT * FROM new.{table}")
    before = visits(db)
    assert len(before) == 2 and query(db, "PRAGMA user_version") == [(2,)]
    scan(db, record(tmp_path / "empty", lambda _: [], 0, 1))
    assert visits(db) == before and query(db, "PRAGMA user_version") == [(len(schema.MIGRATIONS),)]
