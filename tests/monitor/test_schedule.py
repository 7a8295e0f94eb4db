"""Scheduled scans against full ones, with the real detector on the demo's scene."""

import cv2
import numpy as np
import pytest

import surveil
from surveil import demo
from surveil.boxes import f_overlap
from surveil.config import Config
from surveil.detection.detector import ScanReport
from surveil.monitor import pipeline
from surveil.monitor.sources import open_source
from surveil.session import load_detector
from tests.scenes import frame_of, monitor_for

FULL = {"tracker": {"full_scan": True}}
NOISE = np.random.default_rng(0).normal(0, 12, (700, 700)).astype(np.float32)


def walker(*path):
    return demo.CAST[0]._replace(path=path)


WALKS = walker((0.6, 390, 105, 36), (2.5, 470, 235, 62), (3.8, 760, 255, 68))
STANDS = walker((0.3, 390, 105, 36), (1.2, 470, 200, 60), (99, 470, 200, 60))


@pytest.fixture(scope="module")
def detector():
    return load_detector(Config())


def room(time, *cast):
    """Without the poster."""
    return cv2.cvtColor(demo.draw(time, cast)[:320, 240:720], cv2.COLOR_BGR2GRAY)


def lit(image, gain):
    return cv2.convertScaleAbs(image, alpha=gain)


def noisy(time, image):
    x, y = np.random.default_rng(round(time * 1000)).integers(0, 200, 2)
    return (image + NOISE[y : y + 320, x : x + 480]).clip(0, 255).astype(np.uint8)


def infrared(time, image):
    """The filter swings across, the picture flares, and then it is flat and grey."""
    if time < 1.9:
        return image if time < 1.7 else lit(image, 0.05 if time < 1.8 else 4)
    return (60 + 9 * np.sqrt(image)).astype(np.uint8)


def panned(time, image):
    shift = np.array([[1, 0, 330 - 130 * time], [0, 1, 12 * np.sin(7 * time)]])
    return cv2.warpAffine(image, shift, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


SCENES = {
    "plain": lambda t: room(t, WALKS),
    "dim": lambda t: lit(room(t, WALKS), 0.3),
    "light switched on": lambda t: lit(room(t, WALKS), 1 if t > 1.53 else 0.02),
    "light switched off and on": lambda t: lit(room(t, WALKS), 0.02 if 1.8 < t < 2.4 else 1),
    "infrared switch": lambda t: infrared(t, room(t, WALKS)),
    "sensor noise": lambda t: noisy(t, room(t, WALKS)),
    "moving camera": lambda t: panned(t, room(2, STANDS)),
}


def watch_both(detector, scene, seconds, fps):
    monitors = monitor_for(FULL), monitor_for()
    frames = (frame_of(index, index / fps, scene(index / fps)) for index in range(round(seconds * fps)))
    return zip(*([monitor.process(frame, detector) for monitor in monitors] for frame in frames), strict=True)


def clear_faces(result):
    return result.faces.boxes[result.faces.scores > 0.8]


def first_seen(results):
    return next(result.time for result in results if len(clear_faces(result)))


@pytest.mark.parametrize(("name", "fps"), [*((name, 25) for name in SCENES), ("plain", 5), ("moving camera", 5)])
def test_nobody_is_lost(detector, name, fps):
    full, scheduled = watch_both(detector, SCENES[name], 3.6, fps)
    assert scheduled[-1].counts.total == full[-1].counts.total == 1
    missed = [
        not (f_overlap(clear_faces(one), other.faces.boxes) > 0.7).any(axis=1).all()
        for one, other in zip(full, scheduled, strict=True)
    ]
    assert not np.convolve(missed, np.ones(fps // 5 + 1) / (fps // 5 + 1)).max() > 0.999  # never for over 200 ms
    assert sum(missed) <= 0.4 * fps  # it appears at most twice


@pytest.mark.parametrize("fps", [12, 30])
@pytest.mark.parametrize("busy", [False, True])
def test_a_face_that_appears_is_found_within_200_ms_at_any_size_and_moment(detector, fps, busy):
    rng = np.random.default_rng(fps + busy)
    for width in 28, 40, 64, 110:
        start, x = rng.uniform(0.25, 0.5), rng.uniform(330, 630)
        empty, seen = room(0), room(1, walker((0, x, 130, width), (9, x, 130, width)))

        def scene(time, empty=empty, seen=seen, start=start):
            return lit(seen if time > start else empty, 1 - 0.2 * busy * rng.random())

        full, scheduled = watch_both(detector, scene, 0.85, fps)
        assert first_seen(scheduled) - first_seen(full) <= 0.2001


def test_someone_who_stands_quite_still_stays_in_view(detector):
    monitor, still = monitor_for(), room(2, STANDS)
    frames = (frame_of(i, i / 5, room(i / 5, STANDS) if i < 10 else still) for i in range(200))
    counts = [monitor.process(frame, detector).counts for frame in frames]
    assert {(count.in_view, count.total) for count in counts[10:]} == {(1, 1)}


def test_a_still_face_is_found_in_a_dawn_too_slow_to_see_between_frames(detector):
    still = room(2, STANDS)
    full, scheduled = watch_both(detector, lambda t: lit(still, t / 40), 20, 10)
    assert first_seen(scheduled) - first_seen(full) < 2


def test_a_still_picture_is_scanned_only_to_refresh_it(detector):
    monitor, still = monitor_for({"tracker": {"refresh_seconds": 2}}), room(0)
    plans = [monitor.plan(frame_of(i, i / 25, still), detector) for i in range(125)]
    assert [i for i, plan in enumerate(plans) if len(plan)] == [0, 50, 100]


def test_a_lost_static_face_is_looked_for_once_a_second_and_found_at_once_when_it_is_back(detector):
    monitor, empty, seen = monitor_for({"tracker": {"static_seconds": 0.3}}), room(0), room(2, STANDS)
    results = [monitor.process(frame_of(i, i / 25, empty if 20 <= i < 108 else seen), detector) for i in range(115)]
    assert [i for i in range(45, 108) if results[i].survivors] == [50, 75, 100]
    assert first_seen(results[108:]) - 108 / 25 <= 0.2 and [track.state for track in results[-1].others] == ["static"]


def test_an_insect_is_not_searched_but_what_stays_is(detector):
    monitor, searched = monitor_for(), []
    for index in range(45):
        image = cv2.circle(room(0), (30 * min(index - 13, 14), 160), 12, 255, -1) if index > 13 else room(0)
        searched += [index] * bool(len(monitor.plan(frame_of(index, index / 30, image), detector)))
    assert searched == [0, 30]  # it lands in frame 27


@pytest.mark.parametrize("fps", [25, 30])
def test_a_face_that_rushes_through_an_idle_picture_is_found(detector, fps):
    rushing = walker((0.5, 200, 150, 40), (1.5, 760, 150, 40))  # 14 widths a second
    full, scheduled = watch_both(detector, lambda t: room(t, rushing), 1.2, fps)
    assert first_seen(scheduled) - first_seen(full) <= 0.2001


def test_a_whole_plan_is_a_full_scan(detector):
    image = room(2, STANDS)[:317, :477]
    planned, full = detector.scan(image, monitor_for().plan(frame_of(0, 0, image), detector)), detector.scan(image)
    assert planned.survivors == full.survivors and planned.faces.scores == pytest.approx(full.faces.scores)


def test_a_picture_that_keeps_changing_is_searched_a_part_at_a_time(detector):
    monitor, still = monitor_for(), room(0)
    windows = []
    for index in range(60):
        frame = frame_of(index, index / 30, np.roll(lit(still, 0.3 + index % 7 / 10), 9 * index, axis=1))
        windows.append(sum(monitor.process(frame, detector).survivors[:1]))
    assert max(windows[7:]) < 0.7 * windows[0] and 1 / 8 < np.mean(windows[6:]) / windows[0] < 1 / 4


def test_masks_are_skipped_until_they_are_taken_away(detector):
    monitor, image = monitor_for({"masks": [[[0.3, 0], [1, 0], [1, 1], [0.3, 1]]]}), room(2, STANDS)
    x, _, width, _, face, _ = monitor.plan(frame_of(0, 0, image), detector).T
    assert (x + width <= 0.3 * 480 + face).all()
    monitor.adjust(Config(), 0.5)
    assert len(clear_faces(monitor.process(frame_of(1, 0.04, image), detector))) == 1


def test_any_size_of_picture_may_follow_another(detector):
    monitor, image = monitor_for(), room(2, STANDS)
    pictures = image[:1, :1], image[:31], image[:32, :32], image, image[:, ::-1], image[::-1][:40], image[:, :400]
    results = [monitor.process(frame_of(i, i, picture), detector) for i, picture in enumerate(pictures)]
    assert [len(clear_faces(result)) for result in results] == [0, 0, 0, 1, 1, 0, 1]


def test_threads_and_other_sources_change_nothing(detector, walker_video, tmp_path, monkeypatch):
    def faces(results):
        return [(result.faces.records(), result.counts) for result in results if result.source != str(other)]

    monkeypatch.setattr(pipeline, "WORTH_SHARING", 0)
    (other := tmp_path / "other.mp4").write_bytes(walker_video.read_bytes())
    monitor = monitor_for()
    expected = faces(monitor.process(f, detector) for f in open_source(str(walker_video), Config().capture).frames())
    assert expected[-1][1].total == 1
    for sources, threads in ([walker_video], 1), ([walker_video], 3), ([walker_video, other], 3):
        assert faces(surveil.watch(*sources, threads=threads)) == expected


def sizes_scanned_around_a_still_face(detector, fps):
    monitor, still = monitor_for(), room(2, STANDS)
    for index in range(fps):
        assert len(clear_faces(monitor.process(frame_of(index, index / fps, still), detector))) == 1
    return len(monitor.plan(frame_of(fps, 1, still), detector))


def test_a_clear_face_is_followed_at_two_sizes_if_it_was_just_seen_and_a_verifier_corrects_its_box(detector):
    assert sizes_scanned_around_a_still_face(detector, 25) == 2
    assert sizes_scanned_around_a_still_face(detector, 5) > 2
    assert sizes_scanned_around_a_still_face(surveil.Detector(verify=False), 25) > 2


@pytest.mark.parametrize("width", [22, 60, 300, 400])
def test_a_clear_face_is_found_in_every_frame_at_either_end_of_the_sizes(detector, width):
    x, y, w, h = detector.detect(room(2, STANDS)).boxes[0]
    zoom = width / w
    matrix = np.array([[zoom, 0, 200 - zoom * (x + w / 2)], [0, zoom, 220 - zoom * (y + h / 2)]])
    still = cv2.warpAffine(room(2, STANDS), matrix, (400, 440), borderMode=cv2.BORDER_REPLICATE)
    _, scheduled = watch_both(detector, lambda t: still, 0.6, 25)
    assert [len(clear_faces(result)) for result in scheduled] == [1] * 15


@pytest.mark.parametrize(("score", "again"), [(0.15, False), (0.4, True)])
def test_in_an_idle_picture_only_a_promising_weak_face_is_looked_for_again(detector, score, again):
    monitor, frames = monitor_for(), [frame_of(i, i / 25, room(0)) for i in range(2)]
    monitor.plan(frames[0], detector)
    weak = surveil.Detections(np.array([[90.0, 90, 40, 50]]), np.array([score]), np.zeros(1, int), np.array(["none"]))
    monitor.step(frames[0], ScanReport(weak, (), {}))
    spots = [region for region in monitor.plan(frames[1], detector) if region[2] < 100]
    assert bool(spots) == again
