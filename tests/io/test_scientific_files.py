"""Microscopes' and maps' files: their channels, planes, units and no-data."""

import itertools
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import sureline as sl
import tifffile
from affine import Affine
from support.curves import disc
from support.files import png, write_ome_set

RNG = np.random.default_rng(0)
STACK = RNG.integers(0, 2**16, (2, 5, 3, 18, 25), dtype=np.uint16)
NAMES = ("DAPI", "GFP", "Cy5 <µ>")
GRID = Affine(10, 1, 500_000, 2, -10, 4_600_000)
LOWEST = float(np.finfo(np.float32).min)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def write_ome(path, pixels, axes, **options):
    metadata = {"axes": axes, "Channel": {"Name": list(NAMES)}}
    metadata |= {"PhysicalSizeX": 0.25, "PhysicalSizeY": 500, "PhysicalSizeYUnit": "nm"}
    tifffile.imwrite(path, pixels, ome=True, photometric="minisblack", metadata=metadata, **options)


def write_imagej(path, pixels, axes, **options):
    labels = list(NAMES) * (pixels[..., 0, 0].size // 3)
    metadata = {"axes": axes, "unit": "\\u00B5m", "Labels": labels}
    tifffile.imwrite(path, pixels, imagej=True, resolution=(4, 2), metadata=metadata, **options)


@pytest.mark.parametrize("write", [write_ome, write_imagej])
def test_channels_have_names_and_pixels_a_size(write, path):
    write(path, np.stack([disc(20), disc(50), disc(80)]), "CYX")
    np.testing.assert_array_equal(sl.read(path).channel("GFP").pixels[..., 0], disc(50))
    image = pickle.loads(pickle.dumps(sl.read(path)))
    assert (image.channel_names, image.unit, image.crs) == (NAMES, "µm", None)
    for key, x in ("GFP", 50), (0, 20), (-1, 80):
        curves = sl.MeaningfulBoundaries()(image.channel(key)).transform(image)
        table = curves.table(intensity=image)
        assert [*table["centroid_x"], *table["centroid_y"]] == pytest.approx([x / 4, 10], abs=0.01)
        assert (table["intensity_mean_GFP"][0] > 150) == (key == "GFP")
        assert curves.to_csv().endswith(',"µm","a.tif"\n')
        assert curves.to_svg() == curves.to_svg(image=image.channel(key))
    with pytest.raises(ValueError, match="no channel 'RFP', only 'DAPI', 'GFP'"):
        image.channel("RFP")
    with pytest.raises(ValueError, match="already transformed"):
        curves.transform(image)


@pytest.mark.parametrize(
    ("write", "axes", "options"),
    [
        (write_ome, "TZCYX", {}),
        (write_ome, "CTZYX", {"compression": "zlib", "tile": (16, 16)}),
        (write_ome, "ZCTYX", {"byteorder": ">"}),
        (write_imagej, "TZCYX", {}),
        (write_imagej, "TZCYX", {"truncate": True, "byteorder": ">"}),
    ],
)
def test_a_stack_gives_each_plane_with_its_channels(write, axes, options, path):
    write(path, STACK.transpose(["TZCYX".index(axis) for axis in axes]), axes, **options)
    stack = sl.read_stack(path)
    places = [(plane.position["t"], plane.position["z"]) for plane in stack]
    assert sorted(places) == list(itertools.product(range(2), range(5)))
    for index, place in enumerate(places):
        np.testing.assert_array_equal(stack[index].pixels, np.moveaxis(STACK[place], 0, 2))
    assert (stack[-1].channel_names, stack[3:][0].position) == (NAMES, stack[3].position)
    with pytest.raises(ValueError, match="10 pages; read_stack"):
        sl.read(path)


def test_each_position_of_an_ome_file_has_its_own_pixel_size(path):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for size in 1, 2:
            tiff.write(STACK[0, 0, 0, : 9 * size], metadata={"PhysicalSizeX": size})
    found = [(p.position, p.shape[0], p.affine[1, 1]) for p in sl.read_stack(path)]
    assert found == [({"series": 0}, 9, 1), ({"series": 1}, 18, 2)]


def test_an_image_in_several_files_is_read_whole_or_not_at_all(tmp_path):
    write_ome_set(tmp_path, [disc(20), disc(60)])
    for name in "0.ome.tif", "1.ome.tif":
        found = sl.read(tmp_path / name).pixels
        np.testing.assert_array_equal(found, np.dstack([disc(20), disc(60)]))
    (tmp_path / "1.ome.tif").unlink()
    with pytest.raises(ValueError, match="missing"):
        sl.read(tmp_path / "0.ome.tif")


def write_stk(path, planes):
    """MetaMorph's layout: one page, whose second private tag counts the planes."""
    entries = np.tile(np.array([1, 1, 2450000, 0, 2450000, 0], "u4"), len(planes))
    tags = [(33628, 4, 2, (0, 0), True), (33629, 5, 3 * len(planes), entries.tolist(), True)]
    tifffile.imwrite(path, planes, truncate=True, photometric="minisblack", extratags=tags)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tags = tiff.pages[0].tags
        tags["ImageDescription"].overwrite("")
        for code, count in (33628, 1), (33629, len(planes)):
            tiff.filehandle.seek(tags[code].offset + 4)
            tiff.filehandle.write(count.to_bytes(4, "little"))
        tiff.filehandle.seek(tags[33628].offset + 2)
        tiff.filehandle.write((5).to_bytes(2, "little"))


def write_one_by_one(path, planes):
    for plane in planes:
        tifffile.imwrite(path, plane, append=True)


@pytest.mark.parametrize(
    "write",
    [
        write_stk,
        write_one_by_one,
        lambda path, planes: tifffile.imwrite(path, planes, truncate=True),
        lambda path, planes: tifffile.imwrite(path, planes, metadata=None, compression="lzw"),
        lambda path, planes: tifffile.imwrite(path, planes, volumetric=True, tile=(16, 16)),
    ],
)
def test_other_stacks_lose_no_plane(write, path):
    write(path, STACK[0, :, 0])
    planes = [plane.pixels[..., 0] for plane in sl.read_stack(path)]
    np.testing.assert_array_equal(planes, STACK[0, :, 0])
    whole = path.read_bytes()
    for share in 0.35, 0.6, 0.8:
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(ValueError, match=r"cannot read .*a\.tif"):
            list(sl.read_stack(path))


@pytest.mark.parametrize("write", [write_ome, write_imagej])
@pytest.mark.parametrize("share", [0.2, 0.6, 0.9])
def test_a_microscopes_stack_that_is_cut_short_is_refused(write, share, path):
    write(path, STACK, "TZCYX")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cannot read .*a\.tif"):
        list(sl.read_stack(path))


@pytest.mark.parametrize("compression", [None, "jpeg", "zlib", "packbits"])
@pytest.mark.parametrize("tags", [[], [(42113, "s", 0, "7", True)]], ids=["plain", "geo"])
def test_a_tiff_that_lacks_its_last_bytes_is_refused(compression, tags, path):
    pixels = RNG.integers(0, 255, (64, 64), "u1")
    tifffile.imwrite(path, pixels, compression=compression, extratags=tags)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="cut short"):
        sl.read(path)


@pytest.mark.parametrize("subifds", [0, 1])
def test_a_thumbnail_before_the_image_is_passed_over(subifds, path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(STACK[0, 0, 0, :4, :5], subfiletype=1, subifds=subifds, metadata=None)
        tiff.write(STACK[0, 0, 0], metadata=None)
    np.testing.assert_array_equal(sl.read(path).pixels[..., 0], STACK[0, 0, 0])


def test_a_false_colour_table_changes_no_value(path):
    table = RNG.integers(0, 2**16, (3, 256), "u2")
    tifffile.imwrite(path, disc(40), imagej=True, colormap=table)
    np.testing.assert_array_equal(sl.read(path).pixels[..., 0], disc(40))


def test_a_file_without_a_pixel_size_says_so(path):
    tifffile.imwrite(path, disc(40), resolution=(72, 72))
    with pytest.raises(ValueError, match=r"a\.tif has no pixel size"):
        sl.detect(path).transform(sl.read(path))


def raster(path, bands, **options):
    count, height, width = bands.shape
    options = {"crs": "EPSG:32633", "transform": GRID} | options
    return rasterio.open(path, "w", "GTiff", width, height, count, dtype=bands.dtype, **options)


def holed(dtype, count, filler, where=np.s_[:]):
    bands = RNG.integers(1, 200, (count, 32, 48)).astype(dtype)
    bands[where, :16, :16] = filler
    return bands


def with_tag(text, filler):
    def write(path):
        tifffile.imwrite(path, holed("f4", 1, filler)[0], extratags=[(42113, "s", 0, text, True)])

    return write


def with_options(bands, **options):
    def write(path):
        with raster(path, bands, **options) as file:
            file.write(bands)

    return write


def with_mask(is_internal):
    def write(path):
        bands = holed("u1", 3, 9)
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal), raster(path, bands) as file:
            file.write(bands)
            file.write_mask(holed("u1", 1, 0)[0] > 0)

    return write


TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}
NO_DATA = {
    "a rounded tag": with_tag("-3.40282e+38", LOWEST),
    "a tag that float32 cannot hold": with_tag("-9999.9", -9999.9),
    "the lowest float": with_options(holed("f4", 1, LOWEST), nodata=LOWEST),
    "integers": with_options(holed("i2", 2, -32768), nodata=-32768),
    "alpha": with_options(holed("u1", 4, 0, 3), photometric="rgb", alpha="yes"),
    "grey and alpha": with_options(holed("u2", 2, 0, 1), alpha="yes"),
    "a mask inside": with_mask(True),
    "a mask beside": with_mask(False),
    "LERC": with_options(holed("f4", 1, np.nan), nodata=np.nan, compress="lerc"),
    "sparse": with_options(holed("f4", 1, -1), nodata=-1, sparse_ok=True, **TILES),
    "one band only": with_options(holed("u2", 3, 0, 1), nodata=0),
}


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("layout", NO_DATA)
def test_no_data_is_what_gdal_gives(layout, path):
    NO_DATA[layout](path)
    image = sl.read(path)
    with rasterio.open(path) as file:
        expected = file.read(masked=True)[: image.pixels.shape[2]]
    assert len(expected) == file.count - ("alpha" in layout)
    assert expected.mask.any(axis=0).sum() == 256
    np.testing.assert_array_equal(image.valid, ~expected.mask.any(axis=0))
    for index, band in enumerate(expected):
        found = image.channel(index).masked_array()
        np.testing.assert_array_equal(found.mask, band.mask)
        np.testing.assert_array_equal(found.compressed(), band.compressed())


@pytest.mark.parametrize(
    ("crs", "unit"),
    [("EPSG:32633", "m"), ("EPSG:4326", "degree"), ("+proj=laea +lat_0=41 +lon_0=3", "m")],
)
def test_curves_land_where_the_raster_puts_their_pixels(crs, unit, path, tmp_path):
    with raster(path, disc(70)[None], crs=crs) as file:
        file.write(disc(70), 1)
        file.set_band_description(1, "depth")
        expected, expected_crs = file.xy(20, 70), file.crs
    image = sl.read(path)
    sl.MeaningfulBoundaries()(image).transform(image)[:1].save(tmp_path / "a.npz")
    curves = sl.Curves.load(tmp_path / "a.npz")
    assert curves.to_shapely()[0].centroid.coords[0] == pytest.approx(expected, abs=0.05)
    assert (curves.unit, image.channel_names) == (unit, ("depth",))
    name = json.loads(curves.to_geojson())["crs"]["properties"]["name"]
    assert rasterio.CRS.from_user_input(name) == expected_crs


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_nan_under_lerc_needs_no_tag(path):
    bands = holed("f4", 1, np.nan)
    with_options(bands, compress="lerc", crs=None, transform=None)(path)
    np.testing.assert_array_equal(sl.read(path).valid, np.isfinite(bands[0]))


@pytest.mark.parametrize(
    "colours", [{"photometric": "miniswhite"}, {"colormap": RNG.integers(0, 2**16, (3, 256), "u2")}]
)
def test_a_map_has_the_colours_of_the_same_picture(colours, path):
    stored = holed("u1", 1, 0)[0]
    tifffile.imwrite(path, stored, **colours)
    expected = sl.read(path).pixels
    tifffile.imwrite(path, stored, extratags=[(42113, "s", 0, "0", True)], **colours)
    np.testing.assert_array_equal(sl.read(path).pixels, expected)
    np.testing.assert_array_equal(sl.read(path).valid, stored != 0)


def test_reading_prints_nothing(tmp_path):
    for number, layout in enumerate(["a rounded tag", "the lowest float"]):
        NO_DATA[layout](tmp_path / f"{number}.tif")
    # One grey pixel, interlaced.
    (tmp_path / "a.png").write_bytes(png([(b"IHDR", bytes([0, 0, 0, 1] * 2 + [8, 0, 0, 0, 1]))]))
    command = [sys.executable, "-m", "sureline", tmp_path, "-o", tmp_path / "out", "-q"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
