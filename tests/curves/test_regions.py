"""Nesting, holes, label images and valid polygons."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from scipy import ndimage
from shapely.geometry import shape
from skimage import data
from support.curves import blobs, box, contours, from_lines, tangles, washer


def test_a_hole_is_a_curve_of_the_other_polarity():
    curves = washer()
    assert curves.parent.tolist() == [-1, 0, 1, -1, -1]
    assert curves.depth.tolist() == [0, 1, 2, 0, 0]
    assert curves.polarity.tolist() == [1, -1, 1, -1, 0]
    assert curves.hole_of.tolist() == [-1, 0, -1, -1, -1]
    ring, island, dark, line = curves.to_shapely()
    assert [len(polygon.interiors) for polygon in (ring, island, dark)] == [1, 0, 0]
    assert [ring.area, island.area, dark.area, line.length] == [500, 25, 50, 31]


def test_holes_follow_a_selection_in_any_order():
    assert washer()[::-1].hole_of.tolist() == [-1, -1, -1, 4, -1]
    assert [polygon.area for polygon in washer()[[0, 2]].to_shapely()] == [900, 25]
    assert [polygon.area for polygon in washer()[[1, 2]].to_shapely()] == [375]


def test_parallel_curves_pair_up_like_brackets():
    curves = from_lines([box(i, i, 20 - i, 20 - i, bright=i < 3) for i in range(7)])
    assert curves.hole_of.tolist() == [-1, -1, -1, 2, 1, 0, -1]
    assert curves.to_labels((21, 21))[10, :8].tolist() == [1, 2, 3, 2, 1, 0, 7, 7]


def test_parents_are_the_smallest_polygons_around():
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 60)), 1.5)
    curves = contours(image, np.linspace(-0.3, 0.3, 11))
    lines = np.array([shapely.LineString(curve.xy) for curve in curves])
    expected = np.full(len(curves), -1)
    for index in sorted(np.flatnonzero(curves.closed), key=lambda index: -curves.area[index]):
        expected[shapely.contains_properly(shapely.Polygon(curves[index].xy), lines)] = index
    assert curves.depth.max() >= 3
    np.testing.assert_array_equal(curves.parent, expected)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dark", [False, True])
def test_labels_of_a_binary_shape_are_exactly_its_pixels(seed, dark):
    pixels = blobs(seed, (24, 150))
    curves = contours(pixels ^ dark)
    assert (curves.hole_of >= 0).any()
    labels = curves.to_labels()
    np.testing.assert_array_equal(labels > 0, pixels)
    for index, polygon in zip(np.flatnonzero(curves.hole_of < 0), curves.to_shapely(), strict=True):
        inside = shapely.contains_xy(polygon, *np.indices(pixels.shape)[::-1])
        np.testing.assert_array_equal(labels == index + 1, inside)


def test_an_outline_through_pixel_centres_keeps_those_pixels():
    curves = from_lines([box(0, 0, 4, 2.5)], shape=(5, 5))
    expected = np.repeat([[1], [1], [1], [0], [0]], 5, axis=1)
    np.testing.assert_array_equal(curves.to_labels(), expected)
    on_a_map = curves.transform([[0.3, 0.1, 512345.6], [0.1, -0.3, 4123456.7]])
    np.testing.assert_array_equal(on_a_map.to_labels(), expected)


def covers(points, x, y):
    if shapely.intersects_xy(shapely.LineString(points), x, y):
        return True
    turns = np.unwrap(np.arctan2(points[:, 1] - y, points[:, 0] - x))
    return abs(turns[-1] - turns[0]) > np.pi


@given(tangles())
def test_a_curve_covers_the_pixels_that_it_winds_around_or_passes_through(curves):
    for index in np.flatnonzero(curves.polarity):
        expected = [[covers(curves[index].xy, x, y) for x in range(7)] for y in range(6)]
        np.testing.assert_array_equal(curves[[index]].to_labels(), expected)


def test_labels_need_a_shape_that_fits_in_memory():
    curves = from_lines([box(-1e300, -1e3, 1e3, 1e3)])
    with pytest.raises(ValueError, match="shape="):
        curves.to_labels()
    with pytest.raises(ValueError, match="too large"):
        curves.to_labels((80_000, 50_000))
    assert curves.to_labels((2, 3)).tolist() == [[1, 1, 1], [1, 1, 1]]


def assert_valid_and_oriented(curves):
    geometries = curves.to_shapely()
    assert len(geometries) == (curves.hole_of < 0).sum()
    assert set(shapely.is_valid_reason(geometries)) <= {"Valid Geometry"}
    for polygon in shapely.get_parts(geometries):
        if polygon.geom_type == "Polygon":
            assert polygon.exterior.is_ccw
            assert not any(hole.is_ccw for hole in polygon.interiors)
    features = json.loads(curves.to_geojson())["features"]
    assert [shape(feature["geometry"]) for feature in features] == geometries


@settings(max_examples=300)
@given(tangles())
def test_any_curves_give_valid_geometry(curves):
    assert_valid_and_oriented(curves)
    assert_valid_and_oriented(curves.transform([[0.3, 0, 512345.6], [0, -0.3, 4123456.7]]))


def test_lines_through_pixel_values_give_valid_geometry():
    assert_valid_and_oriented(contours(data.coins()[:150, :200], range(40, 200, 20)))


def test_repair_keeps_the_area_that_is_meant():
    pinched = [(0, 0), (2, 2), (4, 0), (4, 4), (2, 2), (0, 4), (0, 0)]
    (bow_tie,) = from_lines([pinched]).to_shapely()
    assert (bow_tie.geom_type, bow_tie.area) == ("MultiPolygon", 8)
    straying_hole = from_lines([box(0, 0, 4, 4), box(3, 1, 5, 2, bright=False)], parent=[-1, 0])
    assert straying_hole.to_shapely()[0].area == 15


def test_a_valid_polygon_keeps_every_digit():
    curves = contours(ndimage.gaussian_filter(np.pad(np.ones((9, 9)), 6), 2.0), [0.3])
    np.testing.assert_array_equal(curves.to_shapely()[0].exterior.coords, curves.points)


@pytest.mark.parametrize("stray", [box(3, 3, 4, 4), box(11, 1, 12, 2)])
def test_a_hole_that_is_not_in_its_region_is_dropped(stray):
    lines = [box(0, 0, 9, 9), box(1, 1, 6, 6, bright=False), stray[::-1]]
    (polygon,) = from_lines(lines, parent=[-1, 0, 0]).to_shapely()
    assert (polygon.is_valid, polygon.area) == (True, 56)
