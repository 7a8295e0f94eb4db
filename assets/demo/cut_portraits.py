"""Remakes the two heads of the demo. Needs scikit-image and matplotlib, which ship the photographs."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from skimage.data import astronaut

# fmt: off
PORTRAITS = {  # the photograph, the face's centre and width, and the head's outline
    "collins": (astronaut()[..., ::-1], (224, 122), 92, [
        (186, 150), (182, 131), (171, 119), (157, 108), (155, 80), (160, 52), (180, 36), (200, 21), (226, 17),
        (255, 21), (280, 38), (296, 62), (299, 92), (288, 118), (270, 133), (263, 153), (255, 168), (253, 186),
        (236, 192), (210, 188), (188, 178)]),
    "hopper": (cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False)), (264, 232), 165, [
        (203, 305), (186, 262), (168, 246), (156, 205), (160, 170), (150, 150), (153, 104), (176, 86), (178, 64),
        (216, 44), (230, 28), (262, 24), (292, 32), (304, 42), (346, 62), (352, 86), (369, 102), (370, 160),
        (366, 180), (374, 200), (364, 245), (345, 262), (328, 310), (325, 350), (262, 365), (206, 345)]),
}
# fmt: on

for name, (photo, centre, width, outline) in PORTRAITS.items():
    alpha = cv2.fillPoly(np.zeros(photo.shape[:2], np.uint8), [np.array(outline)], 255)
    head = np.dstack([photo, cv2.GaussianBlur(alpha, None, width / 70)])
    scale = 96 / width
    head = cv2.resize(head, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    shift = np.array([[1, 0, round(96 - centre[0] * scale)], [0, 1, round(136 - centre[1] * scale)]], float)
    head = cv2.warpAffine(head, shift, (192, 224))
    head[head[..., 3] == 0] = 0
    cv2.imwrite(str(Path(__file__).with_name(f"{name}.png")), head)
