import cv2
import numpy as np
import pytest

from surveil.monitor.activity import CONTRAST, _compare
from tests.scenes import faces_at, frame_of, monitor_for, picture, scan_of, together, walk

HOODED = walk((1, 250, 30), (4, 250, 210))
NOISE = np.random.default_rng(0)


@pytest.fixture(params=[1, 3])
def spans(request):
    """Large pictures are sampled in another way than small ones."""
    zoom = request.param

    def watch(image, faces=lambda t: [], settings=None):
        monitor, found = monitor_for(settings), {}
        for index in range(72):
            large = cv2.resize(image(index / 12), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
            seen = faces_at(faces(index / 12))
            seen.boxes[:] *= zoom
            if span := monitor.step(frame_of(index, index / 12, large), scan_of(seen)).motion:
                found[span[0]] = span[1]
        return list(found.items())

    return watch


def test_someone_with_no_face_leaves_a_span(spans):
    assert spans(lambda t: picture(HOODED(t))) == [pytest.approx((1, 4), abs=0.3)]


def test_a_visit_is_not_motion_but_hides_nobody_else(spans):
    visit = walk((0.5, 50, 30), (5, 50, 210))
    assert spans(lambda t: picture(visit(t)), visit) == []
    assert len(spans(lambda t: picture(together(visit, HOODED)(t)), visit)) == 1


def test_a_mask_hides_motion(spans):
    assert spans(lambda t: picture(HOODED(t)), settings={"masks": [[[0.6, 0], [1, 0], [1, 1], [0.6, 1]]]}) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda image, t: image // 3 if t > 3 else image,
        lambda image, t: (image * (0.7 + 0.3 * np.sin(3 * t))).astype(np.uint8),
        lambda image, t: np.clip(image + NOISE.normal(0, 10, image.shape), 0, 255).astype(np.uint8),
        lambda image, t: cv2.putText(image, f"09:00:{7 * int(t):02}", (9, 30), 0, 1, 255, 3),
    ],
    ids=["light switch", "clouds", "noise", "clock"],
)
def test_what_is_not_motion(spans, change):
    assert spans(lambda t: change(picture([(100, 100), (200, 160)]), t)) == []


@pytest.mark.parametrize("seed", range(8))
def test_the_comparison_matches_the_oracle(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(20, 97, 2)
    before = rng.integers(0, 100, (rows, columns), np.uint8)
    lit = np.kron((before + 8.0) * rng.choice([0.5, 2]) - 8, np.ones((2, 2))) + rng.normal(
        0, 2, (2 * rows, 2 * columns)
    )
    lit[10:30, 8 : 8 + 20 * (seed % 2)] = 255
    samples = np.pad(lit.clip(0, 255).astype(np.uint8), ((0, 0), (0, 5)), constant_values=99)
    now, changed = np.zeros((2, rows, columns), np.uint8)
    assert _compare(samples, 2 * columns, now, before, changed) == seed % 2
    assert (now == np.floor(samples[:, :-5].reshape(rows, 2, columns, 2).mean(axis=(1, 3)) + 0.5)).all()
    gain = np.median(((now + 8.0) / (before + 8.0))[::3])
    beyond = abs(now + 8.0 - gain * (before + 8.0)) - CONTRAST * max(gain, 1)
    assert (changed == (beyond > 0))[abs(beyond) > 1].all()
