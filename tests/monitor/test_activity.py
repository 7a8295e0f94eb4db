import cv2
import numpy as np
import pytest

from tests.scenes import picture, play, together, walk

HOODED = walk((1, 250, 30), (4, 250, 210))
NOISE = np.random.default_rng(0)


def spans(image, faces=lambda t: [], settings=None):
    found = dict(result.motion for result in play(faces, 6, 12, settings, image) if result.motion)
    return list(found.items())


def test_someone_with_no_face_leaves_a_span():
    assert spans(lambda t: picture(HOODED(t))) == [pytest.approx((1, 4), abs=0.3)]


def test_a_visit_is_not_motion_but_hides_nobody_else():
    visit = walk((0.5, 50, 30), (5, 50, 210))
    assert spans(lambda t: picture(visit(t)), visit) == []
    assert len(spans(lambda t: picture(together(visit, HOODED)(t)), visit)) == 1


def test_a_mask_hides_motion():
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
def test_what_is_not_motion(change):
    assert spans(lambda t: change(picture([(100, 100), (200, 160)]), t)) == []
