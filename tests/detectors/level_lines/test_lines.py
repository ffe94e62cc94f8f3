"""Level lines and their tree, against the reference and against contourpy."""

import contourpy
import numpy as np
import pytest
import shapely
import skimage.data
import sureline as sl
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import lines as reference
from scipy import ndimage
from support.small_images import scenes, ties, with_masks

FLIPS = [
    (np.fliplr, lambda xy, shape: xy * [-1, 1] + [shape[1] - 1, 0]),
    (np.flipud, lambda xy, shape: xy * [1, -1] + [0, shape[0] - 1]),
    (np.transpose, lambda xy, shape: xy[:, ::-1]),
]


def names(curves):
    return [(curve.level, reference.sides_key(curve.xy)) for curve in curves]


def tree(keys, parents):
    return {key: keys[p] if p >= 0 else None for key, p in zip(keys, parents, strict=True)}


def assert_same_lines(found, expected):
    by_name = {(line.level, line.key): line for line in expected}
    assert len(found) == len(expected)
    assert set(names(found)) == set(by_name)
    for name, curve in zip(names(found), found, strict=True):
        line = by_name[name]
        assert curve.closed == line.closed
        start = np.abs(line.xy - curve.xy[0]).sum(axis=1).argmin()
        order = (start + np.arange(len(line.xy))) % (len(line.xy) - line.closed)
        np.testing.assert_allclose(curve.xy, line.xy[order], atol=1e-12, rtol=0)


@settings(max_examples=300)
@given(with_masks(ties()))
def test_lines_equal_the_reference(case):
    image, valid = case
    assert_same_lines(sl.level_lines(image, mask=valid), reference.level_lines(image, None, valid))


@given(with_masks(ties()), st.lists(st.integers(-1, 52), max_size=40, unique=True))
def test_lines_at_given_levels_equal_the_reference(case, halves):
    (image, valid), levels = case, np.array(halves) / 2
    found = sl.level_lines(image, levels, mask=valid)
    assert_same_lines(found, reference.level_lines(image, levels, valid))


@pytest.mark.parametrize("shape", [(700, 7), (5, 1300), (150, 150)])
@pytest.mark.parametrize("no_data", [0, 0.02])
def test_lines_across_bands_and_stretches_equal_the_reference(shape, no_data):
    rng = np.random.default_rng(0)
    image = ndimage.gaussian_filter(rng.normal(0, 12, shape), 1.5).round()
    valid = rng.random(shape) >= no_data
    levels = [-1.5, 0.5, 1]
    found = sl.level_lines(image, levels, mask=valid)
    assert_same_lines(found, reference.level_lines(image, levels, valid))


@settings(max_examples=200)
@given(st.one_of(ties(), scenes(14)))
def test_the_tree_equals_the_reference(image):
    found, parents = sl.level_lines(image), reference.parents(reference.level_lines(image))
    expected = {
        (line.level, line.key): parent and (parent.level, parent.key)
        for line, parent in parents.items()
    }
    assert tree(names(found), found.parent) == expected
    assert (found.parent < np.arange(len(found))).all()


@given(with_masks(st.one_of(ties(), scenes(14))))
def test_a_closed_parent_is_the_smallest_closed_line_around(case):
    found = sl.level_lines(case[0], mask=case[1])
    polygons = {i: shapely.Polygon(curve.xy) for i, curve in enumerate(found) if curve.closed}
    for index, curve in enumerate(found):
        point = shapely.Point(curve.xy[:2].mean(axis=0))
        around = [i for i, polygon in polygons.items() if i != index and polygon.contains(point)]
        if around:
            assert curve.parent == min(around, key=lambda i: polygons[i].area)
        else:
            assert curve.parent not in polygons


@given(with_masks(ties()), st.booleans())
def test_lines_never_cross_or_touch_even_at_the_pixels_own_values(case, at_values):
    image, valid = case
    found = sl.level_lines(image, np.unique(image) if at_values else None, mask=valid)
    assert shapely.MultiLineString([curve.xy for curve in found]).is_simple
    assert all(np.abs(np.diff(curve.xy, axis=0)).sum(axis=1).min() > 0 for curve in found)


@given(with_masks(ties()), st.sampled_from(FLIPS))
def test_flips_give_the_flipped_lines_and_tree(case, flips):
    (image, valid), (flip, move) = case, flips
    found = sl.level_lines(image, mask=valid)
    flipped = sl.level_lines(flip(image), mask=None if valid is None else flip(valid))
    moved = [(c.level, reference.sides_key(move(c.xy, image.shape)[::-1])) for c in found]
    assert set(moved) == set(names(flipped))
    if valid is None:
        assert tree(moved, found.parent) == tree(names(flipped), flipped.parent)


@given(ties(), st.sampled_from([1 / 255, 257, 0.1, 3e-9]), st.sampled_from([0, -7.3, 1000]))
def test_an_increasing_affine_change_moves_only_the_levels(image, gain, offset):
    found, changed = sl.level_lines(image), sl.level_lines((image + float(offset)) * gain)
    np.testing.assert_array_equal(changed.points, found.points)
    np.testing.assert_array_equal(changed.parent, found.parent)
    np.testing.assert_allclose(changed.level, (found.level + offset) * gain, rtol=1e-9)


@given(with_masks(ties()))
def test_values_under_the_mask_change_nothing(case):
    image, valid = case
    other = image if valid is None else np.where(valid, image, 1e6 * np.indices(image.shape)[0])
    found, again = sl.level_lines(image, mask=valid), sl.level_lines(other, mask=valid)
    np.testing.assert_array_equal(found.points, again.points)
    np.testing.assert_array_equal(found.parent, again.parent)


@pytest.mark.parametrize("seed", range(4))
def test_lines_agree_with_contourpy_on_smooth_images(seed):
    image = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 140)), 8)
    levels = np.quantile(image, [0.1, 0.3, 0.5, 0.7, 0.9]) + 1e-7
    found, generator = sl.level_lines(image, levels), contourpy.contour_generator(z=image)
    for level in levels:
        ours = {reference.sides_key(c.xy): c.xy for c in found[found.level == level]}
        theirs = {reference.sides_key(xy.round(10)): xy for xy in generator.lines(level)}
        assert ours.keys() == theirs.keys()
        for key, xy in ours.items():
            gap = shapely.hausdorff_distance(*map(shapely.LineString, (xy, theirs[key])))
            assert gap < 1e-6


def test_camera_has_a_line_for_each_that_contourpy_finds_give_or_take_saddles():
    assert len(sl.level_lines(skimage.data.camera())) == pytest.approx(262_000, rel=0.02)


def test_many_values_get_levels_on_both_small_objects_and_their_ground():
    image = np.random.default_rng(0).normal(100, 1, (200, 200))
    image[50:56, 50:56] += 40
    image[150, 150] = 1e9
    levels = np.unique(sl.level_lines(image).level)
    assert 200 <= len(levels) <= 255
    assert ((levels > 105) & (levels < 135)).any()
    assert (levels < 105).sum() > 100


@given(ties(), st.integers(1, 6))
def test_max_levels_keeps_some_of_the_default_levels(image, most):
    every, chosen = (
        reference.default_levels(image),
        set(sl.level_lines(image, max_levels=most).level),
    )
    assert chosen <= set(every)
    assert len(chosen) == min(most, len(every))


def test_values_one_float_apart_get_levels_that_part_them():
    steps = np.tile([0, 938384, 2926680, 7133995, 16011934, 34635177.0], (6, 1))
    steps[4:, 5] -= [1, 2]
    image = -8.6e28 + steps * np.spacing(8.6e28)
    values, levels = np.unique(image), np.unique(sl.level_lines(image).level)
    assert ((values[:-1] <= levels) & (levels < values[1:])).all()
