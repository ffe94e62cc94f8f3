"""GeoJSON, CSV, ImageJ and napari, read back by other people's software."""

import io
import json
import os
import threading

import numpy as np
import pandas as pd
import pytest
import rasterio.features
import rasterio.transform
import roifile
import shapely
from affine import Affine
from hypothesis import given, settings
from PIL import Image
from shapely.geometry import shape
from support.curves import allowed, blobs, contours, from_lines, tangles, washer
from sureline._io.atomic import replacing

GEOTRANSFORMS = [Affine(30, 0, 5e5, 0, -30, 4e6), Affine(0.2, 0.1, 10, -0.1, 0.3, -40)]


@pytest.mark.parametrize("geotransform", GEOTRANSFORMS)
def test_rasterio_agrees_on_georeferencing(geotransform):
    pixels = blobs(0)
    curves = contours(pixels)
    mapped = curves.transform(geotransform)
    expected = rasterio.transform.xy(geotransform, curves.points[:, 1], curves.points[:, 0])
    np.testing.assert_allclose(mapped.points.T, expected, rtol=0, atol=1e-8)
    polygons = [feature["geometry"] for feature in mapped.__geo_interface__["features"]]
    burnt = rasterio.features.rasterize(polygons, pixels.shape, transform=geotransform)
    np.testing.assert_array_equal(burnt, pixels)
    assert all(shape(polygon).exterior.is_ccw for polygon in polygons)


def test_geojson_is_strict_json_with_an_id_and_properties_for_each_shape(tmp_path):
    washer().to_geojson(tmp_path / "a.geojson", crs=rasterio.CRS.from_epsg(32633))
    collection = json.loads((tmp_path / "a.geojson").read_text(), parse_constant=pytest.fail)
    features = collection["features"]
    assert collection["crs"]["properties"]["name"] == "EPSG:32633"
    assert features == json.loads(json.dumps(washer().__geo_interface__))["features"]
    assert [feature["id"] for feature in features] == [0, 2, 3, 4]
    assert [feature["properties"]["log10_nfa"] for feature in features] == [-9, -7, None, -5.5]
    assert [feature["properties"]["closed"] for feature in features] == [True, True, True, False]


def read_csv(text):
    return pd.read_csv(io.StringIO(text))


def test_csv_reads_back_as_the_table_or_the_points():
    curves = washer().transform(0.1)
    pd.testing.assert_frame_equal(
        read_csv(curves.to_csv()), pd.DataFrame(curves.table()), rtol=1e-14
    )
    header, *rows = curves._with(blur=np.arange(23) / 7).to_csv(points=True).splitlines()
    assert header == "curve,x,y,blur"
    expected = np.column_stack([np.arange(23) // 5, curves.points, np.arange(23) / 7])
    np.testing.assert_array_equal(np.loadtxt(rows, delimiter=","), expected)


@pytest.mark.parametrize(
    ("name", "cell"), [(allowed('é, <&">.png'),) * 2, ("=1+1.png", "'=1+1.png")]
)
def test_a_files_name_stays_text_in_csv(name, cell, tmp_path):
    Image.fromarray(blobs(0)).save(tmp_path / name)
    assert set(read_csv(contours(blobs(0), source=tmp_path / name).to_csv()).image) == {cell}


@pytest.mark.parametrize("scale", [1, 0.3])
def test_imagej_measures_areas_from_corners_and_lines_from_centres(scale, tmp_path):
    curves = washer()
    curves.transform(scale).to_imagej(tmp_path / "rois.zip")
    ring, island, _, line = rois = roifile.roiread(tmp_path / "rois.zip")
    assert [roi.name for roi in rois] == ["curve-0", "curve-2", "curve-3", "curve-4"]
    assert ring.composite
    np.testing.assert_array_equal(
        ring.coordinates(multi=True), [curves[0].xy + 0.5, curves[1].xy + 0.5]
    )
    assert (island.roitype, line.roitype) == (roifile.ROI_TYPE.POLYGON, roifile.ROI_TYPE.POLYLINE)
    assert (island.left, island.top, island.right, island.bottom) == (20, 15, 25, 20)
    np.testing.assert_array_equal(island.coordinates(), curves[2].xy[:-1] + 0.5)
    np.testing.assert_array_equal(line.coordinates(), curves[4].xy)


def test_imagej_takes_more_points_than_its_short_count_holds(tmp_path):
    points = np.column_stack([np.arange(70_000) / 2, np.arange(70_000) % 2])
    from_lines([points]).to_imagej(tmp_path / "rois.zip")
    np.testing.assert_array_equal(roifile.roiread(tmp_path / "rois.zip")[0].coordinates(), points)
    with pytest.raises(ValueError, match=r"\*\.zip"):
        washer().to_imagej(tmp_path / "a.roi")


def test_napari_gets_rows_and_columns_with_holes_cut_out():
    layer = washer().transform(2).to_napari()
    assert layer["shape_type"] == ["polygon", "polygon", "polygon", "path"]
    assert layer["features"]["curve"].tolist() == [0, 2, 3, 4]
    assert shapely.Polygon(layer["data"][0]).area == 500
    np.testing.assert_array_equal(layer["data"][3], washer()[4].rc)


@settings(max_examples=40)
@given(tangles())
def test_all_exports_agree_on_the_shapes_of_any_curves(tmp_path, curves):
    shapes = np.flatnonzero(curves.hole_of < 0).tolist()
    curves.to_imagej(tmp_path / "a.zip")
    curves.to_png(tmp_path / "a.png")
    assert Image.open(tmp_path / "a.png").size == (7, 6)
    assert [roi.name for roi in roifile.roiread(tmp_path / "a.zip")] == [
        f"curve-{index}" for index in shapes
    ]
    assert [feature["id"] for feature in curves.__geo_interface__["features"]] == shapes
    assert curves.to_svg().count("<path") == len(curves.to_napari()["data"]) == len(shapes)
    assert len(read_csv(curves.to_csv())) == len(curves)
    assert set(np.unique(curves.to_labels()) - 1) <= {-1, *shapes}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with replacing(tmp_path / "a.svg") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "a.svg").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(FileNotFoundError, match=r"b\.svg: its folder"):
        washer().to_svg(tmp_path / "missing" / "b.svg")


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_writing_goes_through_a_link_or_a_pipe(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    washer().to_csv(tmp_path / "link")
    assert (tmp_path / "file").read_text() == washer().to_csv()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=washer().to_csv, args=[tmp_path / "pipe"], daemon=True).start()
    assert (tmp_path / "pipe").read_text() == washer().to_csv()
