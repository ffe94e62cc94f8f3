"""Distances, angles and intersections; and shapes in other coordinates."""

import numpy as np
import pytest
import sureline as sl
from support.curves import from_lines
from support.shapes import CENTRE, rim, rms

HOMOGRAPHY = np.array([[1.1, 0.3, 5], [-0.2, 0.8, 9], [2e-3, -1e-3, 1]])


def fitted(kind, points, noise=0.0, copies=1, seed=0):
    rng = np.random.default_rng(seed)
    return from_lines(points + rng.normal(0, noise, (copies, *np.shape(points)))).fit(kind)


def line(start, end, *more):
    return fitted("line", np.linspace(start, end, 50), *more)


def test_gauges_read_what_was_drawn():
    base, top, side = line((0, 0), (10, 0)), line((30, 4), (20, 4)), line((12, 2), (15, 5))
    bore, pin = (
        fitted("circle", rim(5, centre=np.array([3, 3]))),
        fitted("circle", rim(5) - CENTRE + (11, 3)),
    )
    assert sl.distance(base, top).value == pytest.approx([4])
    assert sl.distance(bore, base).value == sl.distance(base, bore).value == pytest.approx([3])
    assert sl.distance(bore[0], pin[0]).value == pytest.approx(8)
    assert sl.distance(bore, [(0, -1), (3, 3)]).value == pytest.approx([5, 0], abs=1e-6)
    assert sl.angle(base, side).value == pytest.approx([0.75 * np.pi])
    assert sl.angle(base, top).value == pytest.approx([0], abs=1e-9)
    assert sl.intersect(base, side).xy == pytest.approx(np.array([[10, 0]]), abs=1e-6)
    assert sl.intersect(bore, base).xy == pytest.approx(np.array([[-1, 0], [7, 0]]), abs=1e-6)
    assert sl.intersect(bore, pin).xy == pytest.approx(np.array([[7, 0], [7, 6]]), abs=1e-6)
    oval = fitted("ellipse", rim(10, 4, np.pi / 2) - CENTRE)
    assert sl.intersect(base, oval).xy == pytest.approx(np.array([[-4, 0], [4, 0]]), abs=1e-6)
    assert np.isnan(sl.intersect(base, top).xy).all()
    assert np.isnan(sl.intersect(line((0, 9), (5, 9)), bore).xy).all()


def test_propagated_errors_match_the_observed_ones():
    a, b = line((0, 0), (50, 5), 0.2, 300, 1), line((70, 20), (90, 80), 0.2, 300, 2)
    bore = fitted("circle", rim(20, span=3, count=60), 0.2, 300, 3)
    meeting = sl.intersect(a, b)
    for value, error, *_ in (
        sl.angle(a, b),
        sl.distance(a, bore),
        sl.distance(meeting, bore),
        (meeting.xy, meeting.xy_error),
        (a.orientation, a.orientation_error),
    ):
        assert 0.75 < rms(value.std(axis=0)) / rms(error) < 1.15


def test_an_ellipse_is_transformed_as_its_points_are():
    curves = from_lines([rim(40, 22, 0.6)])
    for matrix in HOMOGRAPHY, np.diag([2.0, -0.5, 1]):
        first, second = (
            curves.fit("ellipse").transform(matrix),
            curves.transform(matrix).fit("ellipse"),
        )
        assert first._parameters == pytest.approx(second._parameters, abs=1e-6)


def test_units_carry_through_and_cannot_be_mixed():
    a, b = line((0, 0), (10, 0), 0.1), line((0, 8), (10, 8), 0.1, 1, 1)
    plain, scaled = sl.distance(a, b), sl.distance(*(s.transform(0.5, unit="mm") for s in (a, b)))
    assert np.r_[scaled.value, scaled.error] == pytest.approx(np.r_[plain.value, plain.error] / 2)
    assert (plain.unit, scaled.unit) == (None, "mm")
    with pytest.raises(ValueError, match="different coordinates"):
        sl.distance(a, b.transform(0.5))
    with pytest.raises(ValueError, match="ellipses"):
        fitted("circle", rim(9)).transform((1, 2))
    with pytest.raises(ValueError, match="cannot pair 2 shapes with 3"):
        sl.angle(a[[0, 0]], b[[0, 0, 0]])
    with pytest.raises(TypeError, match="fit them first"):
        sl.distance(a, from_lines([rim(9)]))
