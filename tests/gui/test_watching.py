"""The overlays and the panels."""

from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage

from surveil.gui.overlays import caption
from surveil.gui.theme import LOOKS
from surveil.session import load_detector
from tests.scenes import LINE, SquareDetector, scan_of


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
    return np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8).reshape(image.height(), -1)


class Scarves(SquareDetector):
    """The scarf cascade finds the squares in the lower half."""

    def scan(self, image, regions=None):
        faces = super().scan(image).faces
        return scan_of(replace(faces, occlusions=np.where(faces.boxes[:, 1] > 100, "lower", "none")))


def test_the_real_detector_fills_the_overlays_and_every_panel(launch, walker_video):
    user = launch(load_detector).open(walker_video)
    user.go_to(4.5)
    [face] = [face for face in user.view.moment.faces if face.person]
    assert len(face.trail) > 10 and caption(face).startswith(f"#1 {face.score:.2f}")
    people, timing = user.watch.people, user.watch.timing
    user.wait(lambda: people.list.cards and people.list.cards[0].dwell > 3)
    [card] = people.list.cards
    assert not QImage.fromData(card.face).isNull() and card.detections > 40 and card.rate > 0.8
    assert [value.text() for value in people.figures.values.values()] == ["1", "1"]
    user.watch.bottom.setCurrentWidget(timing)
    user.wait(lambda: timing.cells)
    median, high = (float(cell.text()) for cell in timing.cells["scan"])
    levels = timing.levels.opts["height"]
    assert {"decode", "scan", "track"} <= set(timing.cells) and median <= high and levels[0] > levels[-1] > 0
    assert timing.figures.values["frames dropped"].text() == "0"


def test_cards_and_charts_split_by_cascade_and_follow_the_picture(launch, video):
    user = launch(lambda _config: Scarves()).open(video)
    counts, cards = user.watch.counts, user.watch.people.list
    user.go_to(4.3)
    user.wait(lambda: len(counts.bars["main"].opts["height"]) == len(cards.cards) == 2)
    main, scarf = (counts.bars[name].opts for name in ("main", "lower"))
    assert list(main["height"] + scarf["height"]) == [card.detections for card in cards.cards[::-1]]
    assert min(*main["height"], *scarf["height"]) > 10 and list(scarf["y0"]) == list(main["height"])
    assert counts.total.yData[-1] == 2 and set(counts.in_view.yData) == {0, 1}
    user.click_row(cards, 1)
    user.wait(lambda: user.frame == 13)
    user.go_to(1.8)
    user.wait(lambda: [(card.person, card.note) for card in cards.cards] == [(1, "● in view")])
    assert caption(user.view.moment.faces[0]) == "#1 0.95 scarf"


def test_cascades_differ_without_colour():
    assert all(len({getattr(look, key) for look in LOOKS.values()}) == 5 for key in ("label", "side", "hatch"))


def test_each_overlay_can_be_switched_off(launch, video):
    user = launch(lines=[LINE]).open(video)
    user.go_to(1.8)
    for name in "boxes", "labels", "trails", "shapes":
        before = pixels(user.view)
        user.window.menus[name].trigger()
        assert np.count_nonzero(pixels(user.view) != before) > 100, name


def test_blur_leaves_no_detail_in_a_face(launch, video):
    user = launch().open(video)
    user.go_to(1.8)
    for name in "boxes", "labels", "trails":
        user.window.look.set_overlay(name, False)
    area = user.view.area
    box = QRectF(*np.multiply(user.view.moment.faces[0].box, area.width() / 320)).translated(area.topLeft()).toRect()

    def detail():
        face = pixels(user.view)[box.top() + 4 : box.bottom() - 4, box.left() + 4 : box.right() - 4]
        return np.abs(np.diff(face[::4, ::4].astype(int), 2)).mean()

    sharp, image = detail(), user.view.image
    user.press("B")
    assert detail() < sharp / 4  # not even until the blurred picture is ready
    user.wait(lambda: user.view.image is not image)
    assert 0 < detail() < sharp / 4


def test_several_sources_show_as_a_grid(launch, video, tmp_path):
    (other := tmp_path / "<b>other.mp4").write_bytes(video.read_bytes() + bytes(8))  # a copy would count once
    user = launch().open(video)
    user.press("Ctrl+1")
    user.window.start.adding.setChecked(True)
    user.window.opener.take([str(other)])
    user.wait(lambda: [tile.feed.history.state for tile in user.watch.tiles] == ["ended"] * 2)
    first, second = (tile.view for tile in user.watch.tiles)
    user.wait(lambda: second.isVisible() and not first.geometry().intersects(second.geometry()))
    user.press("Ctrl+Tab", "G")
    user.wait(lambda: second.framed and not first.isVisible())
    assert second.title.startswith("<b>other.mp4") and len(user.logged()[0]) == 4
