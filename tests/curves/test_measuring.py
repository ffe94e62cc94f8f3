"""`table` and `transform`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from support.curves import box, from_lines, washer
from sureline._steps.step import Step


def test_the_table_of_known_shapes():
    table = pd.DataFrame(washer().table())
    expected = {
        "area": [900, 400, 25, 50, np.nan],
        "net_area": [500, 400, 25, 50, np.nan],
        "perimeter": [120, 80, 20, 30, np.nan],
        "length": [120, 80, 20, 30, 31],
        "centroid_x": [24.5, 24.5, 22, 54.5, (25 * 57.5 + 6 * 70) / 31],
        "centroid_y": [19.5, 19.5, 17, 12, (25 * 30 + 6 * 33) / 31],
        "min_x": [9.5, 14.5, 19.5, 49.5, 45],
        "max_y": [34.5, 29.5, 19.5, 14.5, 36],
        "polarity": [1, -1, 1, -1, 0],
        "depth": [0, 1, 2, 0, 0],
        "holes": [1, 0, 0, 0, 0],
    }
    pd.testing.assert_frame_equal(table[list(expected)], pd.DataFrame(expected), check_dtype=False)
    assert table.circularity[0] == pytest.approx(np.pi / 4)


@pytest.mark.parametrize("direction", [1, -1])
def test_an_ellipse_far_from_the_origin_is_measured_exactly(direction):
    angles = np.append(np.linspace(0, 2 * np.pi, 4000, endpoint=False), 0)[::direction]
    points = (8 * np.cos(angles) + 2j * np.sin(angles)) * np.exp(0.4j) + (5e5 + 4e6j)
    row = pd.DataFrame(from_lines([np.column_stack([points.real, points.imag])]).table()).iloc[0]
    assert [row.centroid_x, row.centroid_y] == pytest.approx([5e5, 4e6], abs=1e-8)
    measured = [row.major_axis, row.minor_axis, row.orientation, row.equivalent_diameter]
    assert measured == pytest.approx([16, 4, 0.4, 8], rel=1e-5)


def test_estimates_are_averaged_over_the_distinct_points_that_have_them():
    blur = [1, 2, 6, np.nan, 1, np.nan, np.nan]
    table = from_lines([box(0, 0, 1, 1), [(0, 3), (1, 3)]], blur=blur).table()
    np.testing.assert_array_equal(table["blur"], [3, np.nan])


def test_an_empty_table_has_every_column():
    assert list(pd.DataFrame(washer()[:0].table()).dtypes) == list(
        pd.DataFrame(washer().table()).dtypes
    )


def test_a_mirroring_transform_scales_measurements_and_keeps_polarity_and_holes():
    before, after = washer().table(), washer().transform((0.5, -0.2)).table()
    np.testing.assert_allclose(after["net_area"], before["net_area"] * 0.1)
    np.testing.assert_allclose(after["min_y"], before["max_y"] * -0.2)
    for name in ("polarity", "hole_of", "depth", "log10_nfa"):
        np.testing.assert_array_equal(after[name], before[name])


def test_only_a_geotransform_starts_at_the_corner_unless_told():
    point, doubling = from_lines([[(1, 2)]]), Affine.scale(2)
    assert point.transform(2).points.tolist() == [[2, 4]]
    assert point.transform([[0, 1, 10], [1, 0, 0], [0, 0, 1]]).points.tolist() == [[12, 1]]
    assert point.transform(doubling).points.tolist() == [[3, 5]]
    assert point.transform(doubling, origin="centre").points.tolist() == [[2, 4]]
    assert point.transform(2, origin="corner").points.tolist() == [[3, 5]]
    assert point.transform(doubling).transform(doubling).points.tolist() == [[6, 10]]


def test_transforms_compose_and_survive_selection_and_pickling():
    curves = washer().transform([[0, 2, 7], [3, 0, 1]]).transform((0.1, -5))
    curves = pickle.loads(pickle.dumps(curves[:3]))
    np.testing.assert_array_equal(curves.to_labels(), washer()[:3].to_labels())


def test_widths_are_scaled_across_the_curve():
    curves = from_lines([[(0, 0), (5, 0)], [(0, 0), (0, 5)]], blur=[1] * 4, contrast=[9] * 4)
    stretched = curves.transform((2, 3))
    assert stretched.blur == pytest.approx([3, 3, 2, 2])
    assert stretched.contrast.tolist() == [9] * 4


@pytest.mark.parametrize(
    ("affine", "message"),
    [
        (0, "invertible"),
        ([[1, 2], [2, 4]], "invertible"),
        (np.nan, "finite"),
        (1e308, "range"),
        (np.ones((3, 3)), "last row"),
        ((0, 1, 0, 0, 0, 1), "from_gdal"),
        (np.eye(4), "shape"),
        ("2", "real numbers"),
    ],
)
def test_a_bad_transform_is_refused(affine, message):
    with pytest.raises((ValueError, TypeError), match=message):
        washer().transform(affine)


def test_steps_refuse_transformed_curves():
    class Keep(Step):
        def apply(self, curves, image):
            return curves

    with pytest.raises(ValueError, match="transform last"):
        Keep()(washer().transform(2), np.zeros((40, 80)))
