"""Label images to curves and back, and the measurements of shape and intensity."""

import pickle

import numpy as np
import pytest
import shapely
import sureline as sl
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from scipy.spatial.distance import pdist
from support.curves import blobs, box, contours, from_lines, tangles, washer

SMALL = array_shapes(min_dims=2, max_dims=2, max_side=9)


@given(arrays(np.int8, SMALL, elements=st.integers(-1, 3), fill=st.nothing()))
def test_any_label_image_comes_back_from_valid_disjoint_regions(labels):
    curves = sl.Curves.from_labels(labels)
    np.testing.assert_array_equal(curves.to_labels(), labels)
    polygons = curves.to_shapely()
    assert all(polygon.geom_type == "Polygon" and polygon.is_valid for polygon in polygons)
    assert shapely.union_all(polygons).area == pytest.approx(sum(p.area for p in polygons))
    holes = curves.hole_of >= 0
    np.testing.assert_array_equal(holes, curves.polarity < 0)
    np.testing.assert_array_equal(curves.label[curves.hole_of[holes]], curves.label[holes])
    for label in np.unique(curves.label):
        alone = curves[curves.label == label].to_labels()
        np.testing.assert_array_equal(alone, labels * (labels == label))


def test_a_label_that_fills_a_hole_is_a_region_of_its_own():
    labels = np.pad(np.pad(np.full((3, 3), 7), 2, constant_values=40), 2, constant_values=7)
    table = sl.Curves.from_labels(labels).table()
    assert table["label"].tolist() == [7, 7, 40, 40, 7]
    assert table["hole_of"].tolist() == [-1, 0, -1, 2, -1]
    assert table["net_area"][::2].tolist() == [121 - 49, 49 - 9, 9 - 0.5]
    assert (table["min_x"][0], table["max_x"][0]) == (-0.5, 10.5)


def test_the_parts_are_those_that_scipy_counts_with_diagonals():
    labels, count = ndimage.label(~blobs(0)[1:-1, 1:-1], np.ones((3, 3)))
    curves = sl.Curves.from_labels(labels)
    assert sorted(curves.label[curves.hole_of < 0]) == list(range(1, count + 1))


@pytest.mark.parametrize("dtype", [bool, "u1", ">u2", "u4", "i8", "u8", "f4"])
def test_labels_of_any_type_survive_saving(dtype, tmp_path):
    labels = np.asfortranarray(blobs(1) * (2**40 if dtype in ("i8", "u8") else 200)).astype(dtype)
    sl.Curves.from_labels(labels).transform(0.42).save(tmp_path / "a.npz")
    np.testing.assert_array_equal(sl.Curves.load(tmp_path / "a.npz").to_labels(), labels)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.zeros((3, 4, 5), int), "one by one"),
        (np.zeros((0, 4), int), "empty"),
        (np.eye(3) / 2, "whole numbers"),
        (np.full((2, 2), np.nan), "whole numbers"),
        ([["a"]], "whole numbers"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sl.Curves.from_labels(labels)


def test_a_label_column_of_text_is_only_a_column():
    np.testing.assert_array_equal(
        washer().with_columns(label="a").to_labels(), washer().to_labels()
    )


def test_a_selections_rows_match_the_labels_made_before_it(tmp_path):
    curves = washer()
    labels, chosen = curves.to_labels(), curves[::-1][1:][[0, 1]].transform(2)
    chosen.save(tmp_path / "a.npz")
    for same in chosen, sl.Curves.load(tmp_path / "a.npz"), pickle.loads(pickle.dumps(chosen)):
        table = same.table()
        assert [4 * (labels == n).sum() for n in table["original_label"]] == table["area"].tolist()
    assert np.unique(chosen.to_labels()).tolist() == [0, 1, 2]


def test_a_detector_numbers_its_result_afresh():
    found = (sl.MeaningfulBoundaries() >> (lambda curves, _: washer()[2:]))(np.zeros((40, 80)))
    assert found.table()["original_label"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("affine", [0.42, [[0.3, 0, 5e5], [0, -0.3, 4e6]]])
def test_a_transform_changes_no_label(affine):
    curves = sl.level_lines(np.random.default_rng(0).integers(0, 9, (60, 60)), [4, 6 - 1e-9])
    moved = curves.transform(affine)
    np.testing.assert_array_equal(moved.to_labels(), curves.to_labels())
    parts = [sl.Curves.concatenate([each[:50], each[70:]]) for each in (moved, curves)]
    np.testing.assert_array_equal(parts[0].to_labels(), parts[1].to_labels())


@given(tangles(), st.floats(0, 3))
def test_calipers_and_solidity_are_those_of_the_convex_hull(curves, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    curves = curves.transform([[cos, -sin], [sin, cos]])
    table = curves.table()
    for index, curve in enumerate(curves):
        assert table["max_caliper_diameter"][index] == pytest.approx(pdist(curve.xy).max(initial=0))
        steps = (curve.xy[:, None] - curve.xy).reshape(-1, 2)
        normals = [(-y, x) / np.hypot(x, y) for x, y in steps if x or y] or [np.zeros(2)]
        least = min(np.ptp(curve.xy @ normal) for normal in normals)
        assert table["min_caliper_diameter"][index] == pytest.approx(least, abs=1e-9)
        if curve.area > 0.01:
            hull = shapely.MultiPoint(curve.xy).convex_hull
            assert table["solidity"][index] == pytest.approx(curve.area / hull.area)


def test_the_net_centroid_leaves_the_holes_out():
    part = from_lines([box(0, 0, 30, 20), box(2, 3, 10, 9, False), box(20, 5, 25, 8, False)])
    table, centroid = part.table(), part.to_shapely()[0].centroid
    assert (table["centroid_x"][0], table["centroid_y"][0]) == (15, 10)
    assert table["net_centroid_x"] == pytest.approx([centroid.x, 6, 22.5])
    assert table["net_centroid_y"] == pytest.approx([centroid.y, 6, 6.5])


def expected_intensities(values):
    return pytest.approx([values.mean(), values.std(), values.min(), values.max(), values.sum()])


def intensities(table, row, suffix=""):
    return [table[f"intensity_{k}{suffix}"][row] for k in ("mean", "std", "min", "max", "sum")]


@pytest.mark.parametrize(("dtype", "offset"), [("u1", 0), ("u2", 6e4), ("f4", -9), ("f8", 1e9)])
def test_intensities_are_of_each_regions_valid_pixels_in_each_channel(dtype, offset):
    curves, rng = contours(blobs(2)), np.random.default_rng(0)
    pixels = (rng.random((*curves.shape, 2)) * 200 + offset).astype(dtype)
    labels, valid = curves.to_labels(), rng.random(curves.shape) < 0.9
    table = curves.transform(3).table(intensity=sl.Image(pixels, mask=valid, channel_axis=2))
    for row in np.unique(labels[valid & (labels > 0)]) - 1:
        for channel in range(2):
            values = pixels[(labels == row + 1) & valid, channel].astype(float)
            assert intensities(table, row, f"_{channel}") == expected_intensities(values)


def test_a_region_keeps_its_inner_spots_however_deeply_they_nest():
    distance = np.hypot(*np.indices((301, 301)) - 150.0)
    curves = sl.level_lines(-distance, -np.arange(10.01, 150, 5))
    table = curves.table(intensity=distance)
    for row, level in enumerate(curves.level):
        assert intensities(table, row) == expected_intensities(distance[distance < -level])


def test_an_open_curve_has_no_intensity_and_another_shape_is_refused():
    assert np.isnan(intensities(washer().table(intensity=np.ones((40, 80))), 4)).all()
    assert len(washer()[:0].table(intensity=np.ones((40, 80)))["intensity_mean"]) == 0
    with pytest.raises(ValueError, match=r"\(40, 80\) image"):
        washer().table(intensity=np.ones((80, 40)))


@pytest.mark.parametrize("name", ["solidity", "unit", "crs", "original_label"])
def test_a_users_column_may_have_a_name_that_came_later(name, tmp_path):
    washer().with_columns(**{name: np.arange(5)}).transform(2, unit="mm").save(tmp_path / "a.npz")
    loaded = sl.Curves.load(tmp_path / "a.npz")
    assert getattr(loaded, name).tolist() == loaded.table()[name].tolist() == [0, 1, 2, 3, 4]
    assert loaded.to_csv().splitlines()[0].split(",").count(name) == 1
