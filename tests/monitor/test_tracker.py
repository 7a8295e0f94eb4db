from itertools import permutations

import numpy as np
import pytest

from surveil.monitor.settings import TrackerSettings
from surveil.monitor.tracker import NO_MATCH, Tracker, _assign
from tests.scenes import faces_at, frame_of, monitor_for, picture, play, scan_of, together, walk

ACROSS = walk((0, 20, 120), (4, 300, 120))


def visits(results):
    return [track for result in results for track in result.ended]


def hidden(script, start, stop):
    return lambda t: [] if start <= t < stop else script(t)


@pytest.mark.parametrize("fps", [2, 5, 15, 60])
def test_one_walk_is_one_visit_at_any_frame_rate(fps):
    [visit] = visits(play(ACROSS, 4.01, fps))
    assert visit.dwell == pytest.approx(4, abs=1.01 / fps)
    assert (visit.person, visit.detection_rate, visit.cascades) == (1, 1, {"main": visit.detections})


def test_a_fast_walker_at_five_frames_a_second():
    assert len(visits(play(walk((0, 10, 120), (1, 310, 120)), 2, 5))) == 1


@pytest.mark.parametrize("fps", [5, 25])
def test_turning_round_on_the_spot(fps):
    assert len(visits(play(walk((0, 40, 120), (1, 260, 120), (2, 40, 120)), 2, fps))) == 1


def test_a_person_has_no_number_until_confirmed_and_then_brings_the_earlier_sightings():
    results = play(ACROSS, 1)
    numbers = [result.records()[0]["person"] for result in results[:-1]]
    assert numbers[:2] == [None, None] and set(numbers[6:]) == {1}
    assert [s.frame for result in results for _, s in result.sightings] == list(range(25))


def test_flickers_and_weak_faces_start_no_visit():
    weak = lambda t: [(*ACROSS(t)[0], 0.4)]  # noqa: E731
    assert not visits(play(walk((1, 50, 50), (1.05, 60, 50)), 2))
    results = play(weak, 3)
    assert not visits(results) and not any(len(result.faces) for result in results)


def test_weak_faces_keep_a_visit_alive():
    results = play(lambda t: [(20 + 25 * t, 120, 0.95 if t < 1 else 0.2)], 8)
    [visit] = visits(results)
    assert visit.detections == 200 and results[-2].records()[0]["person"] == 1


def test_a_visit_kept_open_by_weak_faces_does_not_swallow_a_newcomer():
    def script(t):
        return [(100 + 25 * min(t, 1), 120, 0.95 if t < 1 else 0.2)] if t < 5 else walk((6, 160, 120), (8, 260, 120))(t)

    assert len(visits(play(script, 8))) == 2


def test_someone_hidden_behind_another_does_not_follow_that_ones_ear():
    def script(t):
        front = 200 - 40 * t, 120, 0.95
        if t < 1.6:
            return [front, (90 + 10 * t, 120, 0.95)]
        return [front, (front[0] - 30, 120, 0.2), *[(90 + 10 * t, 120, 0.95)] * (t > 3.4)]

    assert len(visits(play(script, 4.4))) == 2


def test_a_short_occlusion_is_bridged_and_lowers_the_detection_rate():
    results = play(hidden(ACROSS, 1, 2.5), 4)
    [visit] = visits(results)
    assert visit.detection_rate == pytest.approx(0.62, abs=0.02)
    assert (results[50].counts.in_view, results[80].counts.in_view) == (0, 1)


def test_someone_who_leaves_and_returns_is_a_new_visit():
    results = play(together(walk((0, 100, 120), (1, 160, 120)), walk((5, 160, 120), (6, 100, 120))), 6)
    assert [visit.person for visit in visits(results)] == [1, 2]


def test_the_next_person_at_the_door_does_not_inherit_the_one_who_left_the_picture():
    results = play(together(walk((0, 100, 120), (1.5, 305, 120)), walk((2.5, 305, 120), (4, 100, 120))), 4)
    assert len(visits(results)) == 2


@pytest.mark.parametrize("seed", range(8))
def test_people_who_pass_each_other_keep_their_numbers_through_noise_and_misses(seed):
    rng = np.random.default_rng(seed)
    truth = together(walk((0, 20, 110), (3, 300, 110)), walk((0, 300, 130), (3, 20, 130)))

    def detected(t):
        return [np.add(centre, rng.normal(0, 2, 2)) for centre in truth(t) if rng.random() > 0.2]

    results = play(detected, 3, rng.choice([10, 25]), image=lambda t: picture(truth(t)))
    assert len(visits(results)) == 2
    for person in 1, 2:
        xs = [s.box[0] for result in results for who, s in result.sightings if who == person]
        assert abs(xs[-1] - xs[0]) > 200


def test_a_second_box_on_one_head_is_not_a_second_person():
    assert len(visits(play(lambda t: [*ACROSS(t), (*np.add(ACROSS(t)[0], 8), 0.8)], 3))) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_poster_is_static_through_noise_light_and_a_passing_occluder(seed):
    rng = np.random.default_rng(seed)

    def image(t):
        scene = picture([(100, 100)]) * (0.5 if 2 < t < 4 else 1) + rng.normal(0, 6, (240, 320))
        scene[:, max(0, int(t * 50) - 115) : max(0, int(t * 50) - 100)] = 50 * seed
        return scene.clip(0, 255).astype(np.uint8)

    results = play(lambda t: [rng.normal(100, 2, 2)], 6, image=image)
    assert not visits(results)
    assert results[-2].records()[0]["static"] and results[-2].counts == (0, 0, {}, {})


def test_posters_count_if_the_user_says_so():
    assert len(visits(play(lambda t: [(100, 100)], 1, settings={"tracker": {"static_seconds": None}}))) == 1


def test_a_person_who_stops_dead_stays_counted():
    results = play(walk((0, 50, 100), (1, 100, 100), (30, 100, 100)), 30, 5)
    assert results[-2].counts.in_view == 1 and len(visits(results)) == 1


def test_a_person_who_only_sways_is_counted():
    assert len(visits(play(lambda t: [(100 + 2 * np.sin(t), 100)], 5))) == 1


def test_walking_past_a_poster_counts_one():
    results = play(together(lambda t: [(160, 80)], walk((4, 20, 115), (7, 300, 115))), 10)
    [visit] = visits(results)
    assert (visit.first_seen, visit.last_seen) == (4, 7)


@pytest.mark.parametrize("fps", [5, 25])
@pytest.mark.parametrize("offset", [0, 10, 20])
def test_walking_in_front_of_a_poster_counts_one(fps, offset):
    person = walk((4, 20, 100 + offset), (9, 300, 100 + offset))

    def script(t):
        return person(t) + ([] if person(t) and abs(person(t)[0][0] - 160) < 35 else [(160, 100)])

    def image(t):
        scene = picture([(160, 100)])[::-1].copy()  # another face than the walker's
        scene = np.roll(scene, -40, axis=0)
        return np.where(picture(person(t)) > 100, picture(person(t)), scene)

    results = play(script, 12, fps, image=image)
    [visit] = visits(results)
    assert (visit.first_seen, visit.last_seen) == (4, 9) and results[-2].records()[0]["static"]


def test_the_portrait_is_the_surest_face():
    def image(t):
        return picture(ACROSS(t)) // (1 if 1 <= t < 2 else 2)

    [visit] = visits(play(lambda t: [(*ACROSS(t)[0], 0.99 if 1 <= t < 2 else 0.85)], 3, image=image))
    assert visit.portrait.image().shape == (68, 68, 3) and visit.portrait.image().max() > 200


def test_a_change_of_resolution_ends_the_visits():
    monitor = monitor_for()
    for index in range(20):
        centres = ACROSS(index / 10)
        image = picture(centres, (240, 320) if index < 19 else (480, 640))
        result = monitor.step(frame_of(index, index / 10, image), scan_of(faces_at(centres)))
    assert [track.person for track in result.ended] == [1] and not result.tracks


def test_the_assignment_is_optimal_with_and_without_rivals():
    rng = np.random.default_rng(0)
    for _ in range(200):
        table = np.where(rng.random((4, 4)) < 0.35, rng.uniform(0, NO_MATCH - 1, (4, 4)), NO_MATCH)
        pairs = _assign([{column: cost for column, cost in enumerate(row) if cost < NO_MATCH} for row in table])
        least = min(table[range(4), order].sum() for order in permutations(range(4)))
        assert len({column for _, column in pairs}) == len(pairs)
        assert sum(table[pair] for pair in pairs) + NO_MATCH * (4 - len(pairs)) == pytest.approx(least)


@pytest.mark.parametrize(("score", "detections"), [(0.95, 26), (0.2, 25)])
def test_a_weak_face_must_fit_more_closely_than_a_strong_one(score, detections):
    def script(t):
        return [(100 + 25 * t, 120, 0.95)] if t < 0.99 else [(125, 136, score)] if t < 1.03 else []

    [visit] = visits(play(script, 2))
    assert visit.detections == detections


def test_a_false_glimpse_is_not_the_start_of_someone_who_appears_nearby():
    def script(time):
        return [(100, 100, 0.55)] if time == 0 else walk((0.3, 190, 100), (2, 290, 100))(time)

    (visit,) = play(script, 2, 30)[-1].ended
    assert visit.first_seen == pytest.approx(0.3)


@pytest.mark.parametrize(("score", "kept"), [(0.2, False), (0.9, True)])
def test_a_static_face_is_forgotten_after_a_minute_of_weak_scores(score, kept):
    results = play(lambda t: [(100, 100, 0.9 if t < 1 else score)], 65, 5)
    assert [track.state for track in results[250].others] == ["static"]
    assert bool(results[-2].others) == kept and not visits(results)


def test_a_static_face_is_followed_only_while_it_is_strong_or_moves():
    tracker, followed = Tracker(TrackerSettings(), 0.5, lambda: 1), []
    sightings = [(100, 100, 0.9)] * 20 + [(100, 100, 0.3), (100, 100, 0.9), (100, 100, 0.3), (106, 100, 0.3)]
    for index, face in enumerate(sightings):
        [track] = tracker.update(frame_of(index, index / 5, picture([face])), faces_at([face])).tracks
        near, hidden, static = tracker.spots(index / 5 + 0.04)
        followed.append(len(near))
        assert len(near + static) == 1 and not hidden
    assert track.state == "static" and followed[19:] == [1, 0, 1, 0, 1]
