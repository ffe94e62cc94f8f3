"""Filled drawings, homographies, and files that other programs must be able to use."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import resvg_py
import sureline as sl
from lxml import etree
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage
from support.curves import box, disc, from_lines, washer

needs_posix = pytest.mark.skipif(os.name != "posix", reason="modes and devices are POSIX")
TILT = np.array([[2, 0.2, 5], [-0.1, 1.5, 3], [0.004, -0.003, 1]])


def rendered(svg, **options):
    png = resvg_py.svg_to_bytes(svg_string=svg, background="white", **options)
    return np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGB"))


def test_a_filled_drawing_has_its_holes_islands_and_sharp_corners():
    ink = 255 - rendered(washer()[:4].to_svg(fill=True))[..., 0]
    np.testing.assert_array_equal(ink, 255 * (washer().to_labels() > 0))
    assert rendered(washer().to_svg(fill=True, color="blue"))[30, 60].tolist() == [0, 0, 255]


@pytest.mark.parametrize("tolerance", [0.15, 1.0])
def test_a_filled_drawing_is_small_and_within_its_tolerance(tolerance):
    field = np.pad(ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(150, 150)), 6), 3)
    curves = sl.level_lines(field, [0.005])
    svg = curves.to_svg(fill=True, tolerance=tolerance)
    assert len(svg) < len(curves.to_svg(image=False)) / 8
    ink = rendered(svg, zoom=8)[..., 0] < 128
    true = sl.Curves((curves.points + 0.5) * 8 - 0.5, curves.offsets).to_labels(ink.shape) > 0
    depth = ndimage.distance_transform_edt(true) + ndimage.distance_transform_edt(~true)
    assert 0 < depth[ink != true].max() / 8 < tolerance + 0.2


def test_a_filled_drawing_loses_no_speck_or_hairline():
    specks = from_lines([box(2, 2, 2.4, 2.4), box(5, 2, 15, 2.3)], shape=(5, 18))
    ink = 1 - rendered(specks.to_svg(fill=True), zoom=10)[..., 0] / 255
    assert [ink[:, :40].sum(), ink[:, 40:].sum()] == pytest.approx([16, 300], rel=0.1)


def test_the_svg_of_a_large_image_opens_and_shows_it():
    pixels = np.random.default_rng(0).integers(0, 256, (1500, 2100, 3), "u1")
    svg = sl.Curves([], [0], shape=pixels.shape[:2]).to_svg(image=pixels)
    assert len(svg) > 11e6
    etree.fromstring(svg)
    np.testing.assert_array_equal(rendered(svg), pixels)


def test_the_svg_of_a_very_long_curve_opens():
    points = np.random.default_rng(0).random((900_000, 2)) * 999
    paths = etree.fromstring(sl.Curves(points, [0, len(points)]).to_svg()).findall(".//{*}path")
    assert sum(path.get("d").count(",") - 1 for path in paths) == len(points) - 1


def test_a_homography_maps_points_and_keeps_polarity_and_labels():
    for matrix in TILT, -TILT, TILT * [[-1], [1], [1]]:
        curves = washer().transform(matrix)
        x, y, w = matrix @ np.vstack([washer().points.T, np.ones(23)])
        np.testing.assert_allclose(curves.points, np.column_stack([x / w, y / w]))
        assert curves.polarity.tolist() == washer().polarity.tolist()
        np.testing.assert_array_equal(curves.to_labels(), washer().to_labels())
    with pytest.raises(ValueError, match="horizon"):
        washer().transform([[1, 0, 0], [0, 1, 0], [-0.05, 0, 1]])


def test_a_homography_scales_widths_as_it_does_a_thin_strip():
    line = from_lines([[(30, 20), (30.001, 20), (30.002, 20)]], blur=[0.001] * 3).transform(TILT)
    beside = from_lines([[(30, 20.001)]]).transform(TILT).points[0] - line.points[0]
    (dx, dy), length = line.points[2] - line.points[0], line.length[0]
    assert line.blur == pytest.approx(abs(dx * beside[1] - dy * beside[0]) / length, rel=1e-3)


def test_a_plot_warps_the_image_by_the_homography():
    ax = sl.detect(disc(70)).transform(TILT).plot(Figure().subplots())
    x, y, w = TILT @ [99.5, 39.5, 1]
    np.testing.assert_allclose(ax.collections[0].get_coordinates()[-1, -1], [x / w, y / w])


@needs_posix
def test_standard_output_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    program = "import sureline as s; print('first'); s.Curves([], [0]).to_csv('/dev/stdout')"
    with log.open("a") as file:
        subprocess.run([sys.executable, "-c", program], stdout=file, check=True)
    assert log.read_text().startswith("before\nfirst\ncurve,")


@needs_posix
def test_a_replaced_file_keeps_its_mode(tmp_path):
    (path := tmp_path / "a.csv").touch(0o600)
    washer().to_csv(path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("crs", [np.int64(32633), "32633"])
def test_any_whole_number_is_an_epsg_code(crs):
    assert json.loads(washer().to_geojson(crs=crs))["crs"]["properties"]["name"] == "EPSG:32633"


def test_a_name_keeps_its_unusual_spaces(tmp_path):
    name = "Screenshot 9.41\u202fAM\u00a0\u200d.png"
    Image.fromarray(disc(70)).save(tmp_path / name)
    assert name in sl.detect(tmp_path / name).to_csv()


def test_the_lines_on_a_long_strip_are_thin(tmp_path):
    from_lines([[(0, 8), (40_999, 8)]], shape=(16, 41_000)).to_png(tmp_path / "a.png")
    assert (np.asarray(Image.open(tmp_path / "a.png"))[:, 20_000, 1] < 255).sum() == 1


def test_a_png_is_not_written_under_another_suffix(tmp_path):
    with pytest.raises(ValueError, match=r"\*\.png"):
        washer().to_png(tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())
