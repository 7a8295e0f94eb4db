from dataclasses import replace

import numpy as np
import pytest

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import Model
from surveil.cascade.patches import trace
from surveil.cascade.plan import CASCADES
from surveil.cascade.variants import MASKS, Variant
from surveil.detection.merging import CASCADE
from surveil.detection.octaves import build_octaves
from surveil.detection.scan import SCALE, SUMS, Scanner, X, Y
from tests import oracles

IMAGE = oracles.texture((60, 210))
TILE = np.array([[1.0, 8, 8, 70, 6]])  # more than one block across


def model_of(posterior="sum", nested=True):
    main = oracles.random_cascade(nested=nested)
    variants = [Variant(name, MASKS[name], Rotation(yaw)) for yaw in (0, 30) for name in MASKS]
    cascades = [replace(variant.apply(main), posterior=posterior) for variant in variants]
    patches = [IMAGE[:48, x : x + 48] for x in range(0, 160, 4)]
    return Model(tuple(oracles.with_median_thresholds(cascade, patches) for cascade in cascades))


def found(scanner, tiles, image=IMAGE):
    hits, _ = scanner.scan(build_octaves(image), tiles)
    return {
        (hit[X], hit[Y]): (
            hit[CASCADE] // CASCADES,
            {c: total for c, total in enumerate(hit[SUMS:]) if total > -np.inf},
        )
        for hit in hits
    }


@pytest.mark.parametrize(("posterior", "nested", "sieved"), [("sum", True, 3), ("boost", True, 0), ("boost", False, 0)])
def test_evidence_and_the_selector_match_the_oracle(posterior, nested, sieved):
    model = model_of(posterior, nested)
    scanner = Scanner(model)
    assert scanner.plan.sieved == sieved
    corners = [(x, y) for y in range(8, 20, 2) for x in range(8, 148, 2)]
    verdicts = {(x, y): oracles.classify(model.views(), IMAGE[y - 8 : y + 40, x - 8 : x + 40]) for x, y in corners}
    expected = {corner: verdict for corner, verdict in verdicts.items() if verdict}
    assert found(scanner, TILE) == expected
    assert len({(view, min(sums)) for view, sums in expected.values()}) >= 5  # the routes were really taken


def test_the_sieve_counts_survivors_as_the_level_loop_does():
    sieving, plain = Scanner(model_of()), Scanner(model_of())
    plain.plan = plain.plan._replace(sieved=0)
    counts = [scanner.scan(build_octaves(IMAGE), TILE)[1].tolist() for scanner in (sieving, plain)]
    assert counts[0] == counts[1]
    assert counts[0][0] == 2 * 70 * 6


@pytest.mark.parametrize("leaves", [(-128, -120), (120, 128), (-128, 128)])
def test_the_sieve_is_exact_with_the_most_trees_the_largest_leaves_and_few_survivors(leaves):
    cascade = oracles.random_cascade((200, 25, 30))
    weak = replace(cascade.weak, leaves=np.random.default_rng(0).integers(*leaves, (255, 16), np.int8))
    patches = [IMAGE[:48, x : x + 48] for x in range(0, 160, 2)]
    model = Model((oracles.with_median_thresholds(replace(cascade, weak=weak), patches, 0.96),))
    sieving, plain = Scanner(model), Scanner(model)
    plain.plan = plain.plan._replace(sieved=0)
    image, tile = oracles.texture((200, 450)), np.array([[1.0, 8, 8, 200, 70]])
    assert sieving.plan.sieved == 3
    assert found(sieving, tile, image) == found(plain, tile, image) != {}


def test_derived_cascades_keep_to_their_rows_wherever_a_tile_begins():
    model = model_of()
    everywhere, alone = found(Scanner(model), TILE), found(Scanner(Model((model.main,))), TILE)
    expected = {at: one for at, one in everywhere.items() if at[1] % 4 == 0}
    expected |= {at: one for at, one in alone.items() if at[1] % 4}
    tiles = np.array([[1.0, 8, 8, 70, 3], [1.0, 8, 14, 70, 3]])
    assert found(Scanner(replace(model, derived_step=2)), tiles) == expected


@pytest.mark.parametrize("size", [(1500, 40), (40, 900), (97, 131)])
def test_every_hit_scores_the_same_through_the_training_path(size):
    """Over all scales and tiles, the picture's edge included, with more hits than the buffers first hold."""
    model = Model((replace(oracles.random_cascade(), thresholds=np.full(5, -99, np.float32)),))
    scanner, octaves = Scanner(model), build_octaves(oracles.texture(size[::-1]))
    tiles = scanner.tiles(size, 18)
    hits, _ = scanner.scan(octaves, tiles)
    assert len(np.unique(hits[:, [SCALE, X, Y]], axis=0)) == len(hits) == tiles[:, 3] @ tiles[:, 4]
    some = hits[::37]
    np.testing.assert_array_equal(trace(model.main, scanner.patches(octaves, some))[1][:, -1], some[:, SUMS])
