import shutil
from contextlib import closing
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest

from surveil.errors import SurveilError
from surveil.log.report import Report
from surveil.log.store import Store
from tests.scanning.footage import NINE, query, record, remux, scan, visits
from tests.scenes import LINE, SquareDetector, faces_at, scan_of, session_for, together, walk, write_video

ZONE = {"name": "left", "points": [[0, 0], [0.4, 0], [0.4, 1], [0, 1]]}
LAYOUT = {"lines": [LINE], "zones": [ZONE]}
LONG_STAY = together(walk((1, 60, 30), (22, 60, 210)), walk((14, 260, 210), (16, 260, 30)))


@pytest.fixture
def db(tmp_path):
    return tmp_path / "scan.db"


def by_run(video, db, **settings):
    source = {"address": str(video), "start": datetime.fromtimestamp(NINE, UTC)}
    list(session_for(log={"db": db, "min_free_megabytes": 0}, sources=[source], **settings).results())
    return visits(db)


def random_scene(seed):
    """Three lanes in which people come, go and are hidden for a while."""
    random, scripts = np.random.default_rng(seed), []
    for x in 50, 160, 270:
        time = random.uniform(0, 5)
        while time < 22:
            stay, hidden = random.uniform(1.5, 12), random.uniform(0, 2.2)
            hides, way = (
                time + random.uniform(1, stay),
                walk((time, x, random.uniform(30, 70)), (time + stay + 3, x, 210)),
            )
            scripts.append(lambda t, way=way, hides=hides, hidden=hidden: [] if hides < t < hides + hidden else way(t))
            time += stay + 3 + random.uniform(0.5, 6)
    return together(*scripts), random


@pytest.mark.parametrize("seed", range(3))
def test_however_the_footage_is_cut_the_visits_are_those_of_a_run(db, tmp_path, seed):
    script, random = random_scene(seed)
    expected = by_run(record(tmp_path / "whole", script, 0, 30), tmp_path / "run.db", **LAYOUT)
    cuts = [0, *sorted(random.choice(np.arange(2, 29), 3, replace=False).tolist()), 30]
    for start, stop in pairwise(cuts):
        record(tmp_path / "parts", script, start, stop)
    tally = scan(db, tmp_path / "parts", chunk=random.uniform(2, 7), **LAYOUT)
    assert visits(db) == expected and tally.visits == len(expected) >= 3
    with Report(db) as report:
        assert report.sources == ["parts/door"] and not report.outages()


def test_someone_who_stands_quite_still_over_the_cuts_is_one_visit_and_a_poster_none(db, tmp_path):
    person = walk((0.5, 60, 30), (2, 60, 100), (26, 60, 100), (28, 60, 200))
    video = record(tmp_path, lambda t: ([] if 15 < t < 16.5 else person(t)) + [(250, 60)], 0, 29)
    scan(db, video, chunk=4)
    [(first, last, *_)] = visits(db)
    assert (first, last) == (0.5, 28)


def test_someone_whose_face_is_weak_over_a_cut_is_one_visit(db, tmp_path):
    class Doubtful(SquareDetector):
        def scan(self, image, regions=None):
            centres = super().scan(image).faces.boxes[:, :2] + 20
            return scan_of(faces_at([(x, y, 0.3 if 55 < y < 185 else 0.95) for x, y in centres]))

    scan(db, record(tmp_path, LONG_STAY, 0, 24), detector=Doubtful(), chunk=5)
    assert [visit[:2] for visit in visits(db) if visit[1] - visit[0] > 3] == [(1, 22)]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1)])
def test_files_may_be_scanned_on_different_days_in_any_order(db, tmp_path, order):
    files = [record(tmp_path / "door", LONG_STAY, start, start + 8) for start in (0, 8, 16)]
    scan(tmp_path / "once.db", *files, **LAYOUT)
    added = sum(scan(db, files[number], **LAYOUT).visits for number in order)
    assert visits(db) == visits(tmp_path / "once.db") and added == len(visits(db)) == 2


def test_two_cameras_in_one_folder_are_kept_apart(db, tmp_path):
    record(tmp_path / "nvr", LONG_STAY, 0, 8, "ch1"), record(tmp_path / "nvr", LONG_STAY, 8, 12, "ch2")
    scan(db, tmp_path / "nvr")
    assert query(db, "SELECT source FROM visits") == [("nvr/ch1",), ("nvr/ch2",)]


def test_a_file_takes_the_settings_of_the_listed_folder_that_it_is_in(db, tmp_path):
    record(tmp_path / "nvr" / "a", LONG_STAY, 0, 5), record(tmp_path / "nvr" / "b", LONG_STAY, 0, 6)
    everything = [[0, 0], [1, 0], [1, 1], [0, 1]]
    sources = [
        {"address": f"{tmp_path}/nvr/a/", "name": "door"},
        {"address": f"{tmp_path}/nvr/b", "masks": [everything]},
    ]
    assert scan(db, tmp_path / "nvr", sources=sources).files == 2
    assert query(db, "SELECT source FROM visits") == [("door",)]


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mkv", "h264"])
def test_damage_anywhere_in_a_file_costs_only_that_part(db, tmp_path, suffix):
    video = record(tmp_path, LONG_STAY, 0, 12, suffix=suffix, fps=25)
    data, random = bytearray(video.read_bytes()), np.random.default_rng(0)
    for start in random.integers(len(data) // 3, len(data) // 2, 4):
        data[start : start + 200] = random.bytes(200)
    video.write_bytes(data)
    tally = scan(db, video, chunk=3)
    assert tally.visits >= 1 and not tally.failed and visits(db)[0][0] == 1 and visits(db)[-1][1] > 9
    assert not scan(db, video).files


def test_a_gap_between_files_is_an_outage_and_ends_the_visit(db, tmp_path):
    scan(db, record(tmp_path, LONG_STAY, 0, 6), record(tmp_path, LONG_STAY, 10, 13))
    with Report(db) as report:
        assert [outage["seconds"] for outage in report.outages()] == [4] and len(visits(db)) == 2


def test_scanning_again_or_a_copy_or_a_moved_file_adds_nothing(db, tmp_path):
    video = record(tmp_path / "a", LONG_STAY, 0, 18)
    shutil.copy(video, video.with_name("copy.mp4"))
    assert scan(db, video, video.parent, video).visits == 2
    before = visits(db)
    moved = video.parent.rename(tmp_path / "b") / video.name
    again = scan(db, moved, chunk=3)
    assert (again.files, again.known, visits(db)) == (0, 1, before)
    assert query(db, "SELECT address FROM uptime") == [(str(moved),)]


@pytest.mark.parametrize(
    "first, second", [((0, 13), (7, 24)), ((7, 24), (0, 13)), ((7, 19), (0, 24)), ((0, 19), (0, 24))]
)
@pytest.mark.parametrize("together", [True, False])
def test_footage_that_two_exports_share_counts_once(db, tmp_path, first, second, together):
    whole = record(tmp_path / "whole", LONG_STAY, 0, 24)
    scan(tmp_path / "whole.db", whole)  # its keyframes are 1.2 s apart, from the first face on
    files = [remux(whole, tmp_path / f"a_20260314T0900{a:02}Z_0900{b:02}.mp4", a, b) for a, b in (first, second)]
    for batch in [files] if together else [files[:1], files[1:], files]:
        scan(db, *batch)
    assert visits(db) == visits(tmp_path / "whole.db")


def test_different_footage_with_the_same_time_all_counts(db, tmp_path, caplog):
    for number, x in enumerate((60, 260)):
        video = write_video(tmp_path / "raw.mp4", walk((0.5, x, 30), (4, x, 200)), 5, 10)
        remux(video, tmp_path / f"part{number}.mp4", creation_time="2026-03-14T09:00:00Z")
    assert scan(db, tmp_path / "part0.mp4", tmp_path / "part1.mp4").visits == 2
    assert "but not its video" in caplog.text


def test_a_file_that_is_still_growing_is_taken_up_where_it_ended(db, tmp_path):
    video = record(tmp_path, LONG_STAY, 0, 24, suffix="ts")
    scan(tmp_path / "whole.db", video)
    data = video.read_bytes()
    for size in len(data) // 376 * 188, len(data):
        video.write_bytes(data[:size])
        tally = scan(db, video)
    assert 5 < tally.seconds < 19
    assert [visit[:2] for visit in visits(db)] == [visit[:2] for visit in visits(tmp_path / "whole.db")]


def test_an_interrupted_scan_can_be_read_meanwhile_and_goes_on(db, tmp_path):
    video = record(tmp_path, LONG_STAY, 0, 24)
    scan(tmp_path / "whole.db", video, **LAYOUT)

    def interrupt(stage, done, total):
        if stage == "scanning" and done > total / 2:
            assert [visit[4] for visit in visits(db)] == ["open"]
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan(db, video, chunk=4, progress=interrupt, **LAYOUT)
    assert scan(db, video, chunk=5, **LAYOUT).seconds == pytest.approx(12)
    assert visits(db) == visits(tmp_path / "whole.db")


def test_damaged_files_are_reported_and_the_rest_go_on(db, tmp_path, caplog):
    folder = tmp_path / "exports"
    record(folder, LONG_STAY, 0, 5)
    (folder / "empty.mp4").touch(), (folder / "text.mp4").write_text("no video at all" * 99)
    data = write_video(tmp_path / "b.mp4", LONG_STAY, 12, 10, movflags="faststart").read_bytes()
    (folder / "cut.mp4").write_bytes(data[: len(data) * 2 // 3])
    tally = scan(db, folder, tmp_path / "gone.mp4", "rtsp://cam:secret@127.0.0.1/1")
    assert (tally.files, tally.visits, len(tally.failed)) == (2, 2, 4)
    for words in "empty.mp4: the file is empty", "text.mp4: not a video", "cut off at", "No such file", "surveil run":
        assert words in caplog.text
    assert "secret" not in caplog.text


def test_frames_are_sampled(db, tmp_path):
    scan(db, record(tmp_path, LONG_STAY, 0, 6, fps=25), fps=5, chunk=2)
    assert query(db, "SELECT frame FROM detections") == [(frame,) for frame in range(25, 150, 5)]


def test_motion_with_no_face_is_one_span_across_the_cuts(db, tmp_path):
    class Blind(SquareDetector):
        def scan(self, image, regions=None):
            return scan_of(faces_at([]))

    scan(db, record(tmp_path, walk((2, 30, 30), (12, 290, 210)), 0, 16), detector=Blind(), chunk=3)
    with Report(db) as report:
        [span] = report.motion()
        assert (span.start - NINE, span.stop - NINE) == pytest.approx((2, 12), abs=0.5) and not list(report.visits())


def test_scanning_again_counts_new_lines_without_reading_a_frame(db, tmp_path):
    video = record(tmp_path, LONG_STAY, 0, 24)
    scan(tmp_path / "both.db", video, **LAYOUT)
    scan(db, video, lines=[LINE | {"points": [[0, 0.3], [1, 0.3]]}])
    assert scan(db, video, detector=object(), **LAYOUT).recounted == 2
    assert scan(db, video, detector=object(), **LAYOUT).recounted == 0
    scan(db, video, detector=object())
    assert visits(db) == visits(tmp_path / "both.db")


def test_a_log_has_one_writer(db, tmp_path):
    with closing(Store(db)), pytest.raises(SurveilError, match="another run is writing"):
        scan(db, record(tmp_path, LONG_STAY, 0, 2))
