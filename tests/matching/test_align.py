"""`align` finds the true map under each change, and none between unrelated images."""

from itertools import combinations

import numpy as np
import pytest
import skimage.data
import sureline as sl
import trays
import views
from sureline import _core
from sureline.testing import noises

CAMERA = skimage.data.camera()[40:340, 100:460]
MOTIONS = ["rigid", "similarity", "affine", "homography"]


@pytest.mark.parametrize("change", views.CHANGES)
def test_a_changed_view_is_aligned_both_ways(change):
    view, true = views.changed(CAMERA, change, skimage.data.gravel())
    limit = {"blur 4": 0.3, "JPEG 3": 0.7, "tilt 3.5": 0.7}.get(change, 0.15)
    there, back = sl.align(CAMERA, view), sl.align(view, CAMERA)
    assert views.transfer_error(there.matrix, true, CAMERA, view) < limit
    assert views.transfer_error(np.linalg.inv(back.matrix), true, CAMERA, view) < 2 * limit
    assert max(there.log10_nfa, back.log10_nfa) < -10


def test_texture_alone_is_enough():
    grass = skimage.data.grass()[:256, :256]
    view, true = views.changed(grass, "zoom 2")
    assert views.transfer_error(sl.align(grass, view).matrix, true, grass, view) < 0.1


@pytest.mark.parametrize("motion", MOTIONS)
def test_a_part_with_no_texture_is_aligned_within_the_motion(motion):
    part = trays.PARTS["bracket"]
    view = views.recorded(30 + 90 * trays.coverage(part, trays.pose(90.3, 80.6, 1.1), (170, 190)))
    match = sl.align(trays.template(part, 30), view, motion=motion)
    assert match.center == pytest.approx([90.3, 80.6], abs=0.03)
    assert (match.angle, match.scale) == pytest.approx((1.1, 1), abs=1e-3)
    linear = match.matrix[:2, :2]
    assert (match.matrix[2].tolist() == [0, 0, 1]) == (motion != "homography")
    assert np.allclose(linear @ linear.T, match.scale**2 * np.eye(2), 0, 1e-9) == (
        motion in MOTIONS[:2]
    )
    assert (abs(match.scale - 1) < 1e-9) == (motion == "rigid")


def test_views_that_overlap_by_a_quarter_are_aligned():
    whole = skimage.data.astronaut()
    match = sl.align(whole[:, :290], whole[:, 220:], motion="similarity")
    assert match.apply([250, 250]) == pytest.approx([30, 250], abs=0.02)
    assert 0.1 < match.seen < 0.35


def test_the_standard_errors_are_those_of_repeated_trials():
    scene, true = CAMERA[:160, 60:240], views.moved((160, 180), 0.4, 0.9, 1.1, 0.1)
    clean, rng = views.warped(scene, true), np.random.default_rng(0)
    matches = [
        sl.align(*(u + rng.normal(0, 6, u.shape) for u in (scene, clean))) for _ in range(20)
    ]
    for value, error in [
        (lambda m: m.apply([10, 150]), lambda m: m.error_at([10, 150])),
        (lambda m: m.matrix[:2], lambda m: m.matrix_error[:2]),
        (lambda m: m.angle, lambda m: m.angle_error),
        (lambda m: m.scale, lambda m: m.scale_error),
    ]:
        ratio = np.std([*map(value, matches)], axis=0) / np.mean([*map(error, matches)], axis=0)
        assert np.all((ratio > 0.4) & (ratio < 1.8))


def test_unrelated_images_do_not_match():
    """The bound is loose here, as the search tries few of the maps that it counts."""
    names = "camera", "coins", "brick", "text", "chelsea"
    images = [getattr(skimage.data, name)()[:170, 100:330] for name in names]
    rng, white = np.random.default_rng(0), noises.gaussian(20, (128, 128))
    pairs = [(law(rng), law(rng)) for law in (white, noises.blurred(white, 2), noises.jpeg(white))]
    assert not any(sl.align(*pair, eps=1) for pair in [*combinations(images, 2), *pairs])


def test_eps_is_the_limit_on_the_number_of_false_alarms():
    a, b = CAMERA[40:100, 100:170], CAMERA[45:105, 104:174]
    log10_nfa = sl.align(a, b).log10_nfa
    assert sl.align(a, b, eps=10 ** (log10_nfa + 1)).log10_nfa == pytest.approx(log10_nfa, abs=1)
    assert sl.align(a, b, eps=10 ** (log10_nfa - 10)) is None


def test_values_without_data_change_nothing():
    view, true = views.changed(CAMERA, "turn")
    mask = np.ones(CAMERA.shape, bool)
    mask[100:180, 120:200] = False
    first, second = (
        sl.align(np.where(mask, CAMERA, fill), np.where(mask, view, fill), mask=mask)
        for fill in (0, 255)
    )
    assert np.array_equal(first.matrix, second.matrix)
    assert views.transfer_error(first.matrix, true, CAMERA, view) < 0.1


@pytest.mark.parametrize("channels", [2, 3, 5])
def test_any_channels_and_unit_are_read(channels):
    a = np.stack([CAMERA[:150, :200] * (k + 1) / 1e4 + 7 for k in range(channels)])
    match = sl.align(a, a[:, 9:, 14:], motion="rigid", channel_axis=0)
    assert match.apply([14, 9]) == pytest.approx([0, 0], abs=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (3, 2), (50, 50)])
@pytest.mark.parametrize("fill", [0, np.nan])
def test_an_image_with_nothing_in_it_matches_nothing(shape, fill):
    empty = np.full(shape, fill)
    assert sl.align(empty, empty) is sl.align(empty, CAMERA[:64]) is sl.align(CAMERA[:64], empty)
    assert sl.align(empty, empty) is None


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="motion must be one of"):
        sl.align(CAMERA, CAMERA, motion="projective")
    with pytest.raises(ValueError, match="eps must be positive"):
        sl.align(CAMERA, CAMERA, eps=0)


def test_each_selection_of_lines_gives_fewer_codes():
    """The trend of Cao, Musé and Sur's Table 1."""
    every, maximal, local = (
        sl.MeaningfulBoundaries(select=select, noise="independent")
        for select in ("all", "maximal", "local")
    )
    image = skimage.data.coins()
    counts = [_core.count_codes(d(image)) for d in (every, maximal, local, local >> sl.CleanUp())]
    assert counts[0] > 2 * counts[1] > 2 * counts[2] >= 2 * counts[3] > 0
