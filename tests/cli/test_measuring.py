"""The command on scientific files: channels, stacks, units, filters and one table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import sureline as sl
import tifffile
from affine import Affine
from PIL import Image
from rasterio.features import rasterize
from support.command import files_in, refusal, run, save
from support.curves import disc
from support.files import write_ome_set
from sureline._cli.options import parser, recipe_of
from sureline._detectors.presets import DETECTORS


def write_stack(name, xs, size=0.5):
    """A plane for each x, with a nucleus there in the second of three channels."""
    flat = np.ones((40, 100), "u1")
    planes = np.array([[7 * flat, disc(x), 9 * flat] for x in xs])
    metadata = {"axes": "TCYX", "Channel": {"Name": ["GFP", "DAPI", "=1+1"]}, "PhysicalSizeX": size}
    Path(name).parent.mkdir(exist_ok=True)
    tifffile.imwrite(name, planes, ome=True, photometric="minisblack", metadata=metadata)


def test_a_folder_of_stacks_becomes_one_table_in_micrometres():
    write_stack("in/a.ome.tif", [20, 999, 60])
    write_stack("in/b.ome.tif", [30, 40], size=2)
    assert run("in -o all.csv -d outlines --channel DAPI") == 0
    assert files_in(".") == ["all.counts.csv", "all.csv", "in/a.ome.tif", "in/b.ome.tif"]
    table = pd.read_csv("all.csv")
    assert table.image.str[0].tolist() == list("aabb")
    assert (table.t.tolist(), set(table.unit)) == ([0, 2, 0, 1], {"µm"})
    assert table.centroid_x.tolist() == pytest.approx([10, 30, 60, 80], abs=0.05)
    assert table.equivalent_diameter.tolist() == pytest.approx([12, 12, 48, 48], rel=0.02)
    assert (set(table.intensity_mean_GFP), set(table["intensity_mean_=1+1"])) == ({7}, {9})
    assert table.intensity_max_DAPI.min() == 200
    assert pd.read_csv("all.counts.csv")["count"].tolist() == [1, 0, 1, 1, 1]


def test_unlike_images_and_failures_share_a_table():
    write_stack("in/a.tif", [20, 30])
    save("in/=b.png")
    Path("in/bad.png").write_text("not an image")
    assert run("in -o out -f labels --table all.csv -d boundaries") == 1
    assert files_in("out") == ["=b.tif", "a_t000.tif", "a_t001.tif"]
    table, counts = pd.read_csv("all.csv"), pd.read_csv("all.counts.csv")
    assert table.image.tolist() == ["'=b.png", "a.tif", "a.tif"]
    assert table.unit.tolist() == ["px", "µm", "µm"]
    assert table.intensity_mean.notna().tolist() == table.t.isna().tolist() == [True, False, False]
    assert counts["count"].isna().tolist() == counts.error.notna().tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("options", "x", "unit"),
    [("", 10, "µm"), ("--pixels", 20, None), ("--pixel-size 2mm", 40, "mm"), ("-c 1", 10, "µm")],
)
def test_the_units_are_the_files_unless_told_otherwise(options, x, unit):
    write_stack("a.tif", [20])
    assert run(f"a.tif -o a.csv -d boundaries {options}") == 0
    (row,) = pd.read_csv("a.csv").to_dict("records")
    assert (round(row["centroid_x"]), row.get("unit")) == (x, unit)


def test_a_geotiff_becomes_geojson_that_lies_over_it():
    grid = Affine(10, 0, 500_000, 0, -10, 4_600_000)
    layout = {"crs": "EPSG:32633", "transform": grid, "dtype": "uint8"}
    with rasterio.open("a.tif", "w", "GTiff", 100, 40, 1, **layout) as raster:
        raster.write((disc(70) > 125).astype("u1"), 1)
    assert run("a.tif -o a.geojson -d outlines") == 0
    collection = json.loads(Path("a.geojson").read_text())
    assert collection["crs"]["properties"]["name"] == "EPSG:32633"
    shapes = [each["geometry"] for each in collection["features"]]
    burnt = rasterize(shapes, (40, 100), transform=grid)
    np.testing.assert_array_equal(burnt, disc(70) > 125)


@pytest.mark.parametrize(
    ("options", "areas"),
    [
        ("", [100, 200, 300, 1600]),
        ("--close", [100, 200, 300, 400, 1600]),
        ("--polarity bright", [300, 1600]),
        ("--polarity dark", [100, 200]),
        ("--min-area 150 --max-area 1000", [200, 300]),
        ("--min-area 1000 --pixel-size 2", [1200, 6400]),
        ("--min-length 100", [1600]),
        ("--max-depth 0", [200, 300, 1600]),
    ],
)
def test_objects_are_chosen_by_border_polarity_size_and_depth(options, areas):
    scene = np.full((100, 140), 128, "u1")
    scene[10:50, 10:50], scene[25:35, 25:35] = 250, 128
    scene[70:80, 20:40], scene[60:80, 70:85], scene[10:30, 120:] = 10, 250, 250
    Image.fromarray(scene).save("a.png")
    assert run(f"a.png -o a.csv -d outlines {options}") == 0
    table = pd.read_csv("a.csv")
    assert sorted(table.area) == pytest.approx(areas, rel=0.05)
    if options == "--polarity bright":
        assert table.net_area.max() == pytest.approx(1500, rel=0.02)


def test_a_filled_drawing_goes_to_standard_output(capsys):
    save("a.png")
    assert run("a.png -o - --fill") == 0
    output, errors = capsys.readouterr()
    assert (output[:4], output[-7:], errors) == ("<svg", "</svg>\n", "1 curve in 1 image\n")
    assert 'fill="#000"' in output
    assert files_in(".", but=None) == ["a.png"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.tif -o a.svg", "the 2 planes of a.tif"),
        ("a.tif -o out --pixel-size 0", "not a size"),
        ("a.tif -o out --pixel-size 1 --pixels", "not allowed with"),
        ("a.tif -o out --min-area nan", "not a number"),
        ("a.tif -o out -d edgels --close", "--close goes with"),
        ("a.tif -o out -f csv --table out/a_t000.csv", "would both be written"),
    ],
)
def test_a_bad_option_changes_nothing(line, message, capsys):
    write_stack("a.tif", [20, 30])
    assert message in refusal(line, capsys)


def test_a_missing_channel_is_named_with_those_that_there_are(capsys):
    write_stack("a.tif", [20])
    assert run("a.tif -o out -c RFP") == 1
    assert "a.tif: there is no channel 'RFP', only 'GFP', 'DAPI'" in capsys.readouterr().err


def test_a_stack_that_has_shrunk_leaves_no_results_of_its_lost_planes():
    write_stack("a.tif", [20, 30, 40])
    run("a.tif -o out -f points")
    Path("out/a_t001.points.csv").write_text("edited")
    write_stack("a.tif", [50])
    assert run("a.tif -o out -f points") == 0
    assert files_in("out") == ["a.points.csv", "a_t001.points.csv"]


@pytest.mark.parametrize(("options", "x"), [("", 20), ("--pixel-size 2", 40)])
def test_a_microscopes_geojson_and_saved_curves_are_in_pixels_unless_told(options, x):
    write_stack("a.tif", [20])
    assert run(f"a.tif -o out -f geojson,npz -d boundaries {options}") == 0
    (feature,) = json.loads(Path("out/a.geojson").read_text())["features"]
    for points in feature["geometry"]["coordinates"][0], sl.Curves.load("out/a.npz").points:
        assert np.mean(points, axis=0)[0] == pytest.approx(x, abs=0.5)


def test_a_stack_in_several_files_is_measured_once_and_anew_if_any_changes():
    for x in 20, 60:
        write_ome_set(Path("in"), [disc(999), disc(x)])
        assert run("in -o all.csv -c 1 -d boundaries --resume") == 0
        assert pd.read_csv("all.csv").centroid_x.round().tolist() == [x]


def test_a_filled_drawing_keeps_the_ink_at_the_border():
    save("a.png", x=95)
    assert run("a.png -o a.svg --fill") == 0
    assert Path("a.svg").read_text().count("<path d=") == 1


@pytest.mark.parametrize("name", DETECTORS)
def test_the_noise_model_reaches_the_detector(name):
    for noise in "auto", "independent":
        options = parser().parse_args(["a.png", "-o", "out", "-d", name, "--noise", noise])
        assert recipe_of(options).detector == DETECTORS[name](noise=noise)
