"""Chaining steps, and those that work on any curves."""

import math

import numpy as np
import pytest
import shapely
import sureline as sl
from hypothesis import given
from hypothesis import strategies as st
from support.detectors import assert_same, disc, photograph
from support.small_images import scenes

BOUNDARIES = sl.MeaningfulBoundaries()


def curves_of(*polylines, **attributes):
    offsets = np.cumsum([0, *map(len, polylines)])
    return sl.Curves(np.concatenate(polylines), offsets, **attributes)


def segment(start, end):
    return np.linspace(start, end, int(math.dist(start, end)) + 1)


def test_a_users_step_gets_the_curves_and_the_masked_image():
    image, valid, seen = photograph(), np.ones(photograph().shape, bool), []
    valid[:5] = False

    def only_closed(curves, image):
        seen.append(image)
        return curves[curves.closed]

    detector = (BOUNDARIES >> only_closed >> sl.Simplify()).with_eps(0.1)
    found = BOUNDARIES.with_eps(0.1)(image, mask=valid)
    assert detector.eps == 0.1
    assert_same(detector(image, mask=valid), sl.Simplify()(found[found.closed], image))
    np.testing.assert_array_equal(seen[0].data, image)
    np.testing.assert_array_equal(seen[0].mask, ~valid)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (sl.Simplify, r"write Simplify\(\)"),
        (BOUNDARIES, "must be a callable"),
        (lambda curves, image: None, "must return Curves, not NoneType"),
    ],
)
def test_a_wrong_step_is_named(step, message):
    with pytest.raises(TypeError, match=message):
        (BOUNDARIES >> step)(disc())


@given(scenes(), st.sampled_from([0.05, 0.25, 2]))
def test_simplify_stays_within_its_tolerance_and_keeps_ends_and_tree(image, tolerance):
    lines = sl.level_lines(image)
    simple = sl.Simplify(tolerance)(lines, image)
    np.testing.assert_array_equal(simple.parent, lines.parent)
    for before, after in zip(lines, simple, strict=True):
        gaps = shapely.distance(shapely.points(before.xy), shapely.LineString(after.xy))
        assert gaps.max() <= tolerance + 1e-12
        np.testing.assert_array_equal(after.xy[[0, -1]], before.xy[[0, -1]])
        assert not after.closed or after.area > 0


def test_simplify_leaves_a_straight_line_its_two_ends():
    line = curves_of(segment((1, 2), (40, 30)))
    assert sl.Simplify()(line, disc()).points.tolist() == [[1, 2], [40, 30]]


def test_distinct_gives_a_shared_stretch_to_the_surer_curve():
    curves = curves_of(segment((2, 10), (60, 10)), segment((20, 11), (40, 11)), log10_nfa=[-1, -9])
    kept = sl.Distinct()(curves, disc())
    assert kept.source.tolist() == [0, 0, 1]
    assert kept.length.tolist() == pytest.approx([17, 19, 20], abs=1.5)


def test_distinct_keeps_crossings_and_both_sides_of_a_thin_line():
    there, back = segment((2, 10), (60, 10)), segment((60, 11), (2, 11))
    curves = curves_of(there, back, segment((30, 0), (30, 60)))
    np.testing.assert_array_equal(sl.Distinct()(curves, disc()).points, curves.points)


def test_distinct_leaves_one_of_a_bundle_of_parallel_lines():
    every = sl.MeaningfulBoundaries(select="all")(disc())
    (kept,) = sl.Distinct(3)(every, disc())
    assert kept.closed
    assert kept.log10_nfa == every.log10_nfa.min()


def test_any_of_shares_its_bound_and_merges_duplicates():
    both = sl.any_of(BOUNDARIES.with_eps(50), sl.EdgelContours(), eps=0.2)
    assert [each.eps for each in both.detectors] == [0.1, 0.1]
    (curve,) = both(disc())
    surest = min(each(disc()).log10_nfa[0] for each in both.detectors)
    assert curve.closed
    assert curve.log10_nfa == pytest.approx(surest + math.log10(2))


def test_any_of_finds_what_only_one_member_does():
    # The second disc is as bright as the ground, so the level lines cannot see it.
    image = np.concatenate(
        [disc()[..., None] * [1, 1, 1], disc()[..., None] * [0.587, -0.299, 0]], 1
    )
    image[:, 64:] += image[0, 0] - image[0, 64]
    assert len(BOUNDARIES(image)) == 1
    assert len(set(sl.any_of(BOUNDARIES, sl.EdgelContours())(image).source)) == 2


def test_a_pyramid_puts_every_scale_in_the_same_place():
    found = sl.Pyramid(BOUNDARIES, 3)(disc((200, 240), (130, 90), 60))
    assert len(set(found.source)) == 3
    np.testing.assert_allclose(np.hypot(*(found.points - (130, 90)).T), 60, atol=1)
    assert found.shape == (200, 240)


def test_distinct_prefers_any_tested_curve_to_an_untested_one():
    twins = curves_of(segment((2, 10), (60, 10)), segment((2, 11), (60, 11)), log10_nfa=[np.nan, 3])
    assert sl.Distinct()(twins, disc()).source.tolist() == [1]


@pytest.mark.parametrize(
    "twice", [sl.any_of(sl.Contours(), sl.Contours()), sl.Pyramid(sl.Contours(), 2)]
)
def test_sharing_eps_raises_the_nfa_and_leaves_salience(twice):
    alone, shared = sl.detect(disc())[0], twice(disc())[0]
    assert shared.log10_nfa == pytest.approx(alone.log10_nfa + math.log10(2))
    assert shared.salience == alone.salience
