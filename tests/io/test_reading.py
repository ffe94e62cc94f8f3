"""Image files are read at full depth, as displayed."""

import zlib

import imagecodecs
import numpy as np
import pytest
import rasterio
import sureline as sl
import tifffile
from affine import Affine
from PIL import Image, ImageOps
from support.curves import allowed
from support.files import png
from sureline._io.image import as_image

DEEP = np.random.default_rng(0).integers(0, 2**16, (18, 25, 4), dtype=np.uint16)
BYTES = (DEEP >> 8).astype(np.uint8)
LOGO = np.pad(np.full((6, 9), 255, np.uint8), 5)
IMAGEJ_STACK = {"imagej": True, "metadata": {"axes": "ZYX"}}


def read(path):
    return as_image(path).pixels.squeeze()


def assert_reads_as(path, expected):
    np.testing.assert_array_equal(read(path), expected)


@pytest.mark.parametrize("pixels", [DEEP[..., 0], DEEP[..., :3], BYTES[..., 0], BYTES[..., :3]])
def test_png_keeps_its_depth(pixels, tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels.copy()))
    assert_reads_as(tmp_path / "a.png", pixels)


@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.float32, np.float64])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "bigtiff": True},
        {"compression": "lzw", "predictor": True},
        {"compression": "zlib", "tile": (16, 16)},
        {"compression": "zstd"},
        {"compression": "packbits"},
    ],
)
def test_tiff_keeps_its_depth(dtype, options, tmp_path):
    for pixels in (DEEP[..., 0], DEEP[..., :3]):
        pixels = (pixels / 3).astype(dtype)
        tifffile.imwrite(tmp_path / "a.tif", pixels, photometric=pixels.ndim - 1, **options)
        assert_reads_as(tmp_path / "a.tif", pixels)


@pytest.mark.parametrize(
    ("mode", "suffix", "options"),
    [
        *[("P", suffix, {}) for suffix in ("png", "gif", "bmp", "tif")],
        *[("1", suffix, {}) for suffix in ("png", "bmp", "tif")],
        ("1", "tif", {"compression": "group4"}),
        ("CMYK", "jpg", {}),
        ("CMYK", "tif", {}),
        ("YCbCr", "tif", {"compression": "jpeg"}),
        ("RGB", "jpg", {"progressive": True}),
        ("RGB", "webp", {}),
    ],
)
def test_other_colour_models_are_as_displayed(mode, suffix, options, tmp_path):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(BYTES[..., :3]).convert(mode).save(path, **options)
    with Image.open(path) as image:
        shown = np.asarray(image.convert("L" if mode == "1" else "RGB"))
    pixels = read(path)
    np.testing.assert_allclose(pixels / pixels.max(), shown / shown.max(), atol=0.01)


def test_a_tiff_whose_zero_is_white_is_inverted(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", DEEP[..., 0], photometric="miniswhite")
    assert_reads_as(tmp_path / "a.tif", 65535 - DEEP[..., 0])


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_orientation_tag_is_applied(suffix, orientation, tmp_path):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(BYTES[..., :3]).save(tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(tmp_path / f"a.{suffix}") as image:
        assert_reads_as(tmp_path / f"a.{suffix}", ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGBA", "png"), ("LA", "png"), ("P", "png"), ("RGBA", "gif"), ("RGBA", "tif"), ("LA", "tif")],
)
@pytest.mark.parametrize("colour", [0, 255])
def test_a_logo_stands_out_from_transparency_of_its_own_colour(mode, suffix, colour, tmp_path):
    logo = Image.fromarray(np.dstack([np.full_like(LOGO, colour)] * 3 + [LOGO]))
    logo.convert(mode).save(tmp_path / f"a.{suffix}")
    grey = as_image(tmp_path / f"a.{suffix}").pixels.mean(axis=2)
    np.testing.assert_array_equal(grey, LOGO if colour else 255 - LOGO)


def test_premultiplied_alpha_is_not_applied_twice(tmp_path):
    white = np.dstack([BYTES[..., 0]] * 4)
    tifffile.imwrite(tmp_path / "a.tif", white, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(read(tmp_path / "a.tif"), white[..., :3])


def write_raster(path, bands, **options):
    profile = {"count": len(bands), "height": 18, "width": 25, "dtype": bands.dtype}
    return rasterio.open(path, "w", "GTiff", transform=Affine.scale(30), **profile, **options)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_a_rasters_fourth_band_is_not_alpha_and_its_overviews_are_not_pages(interleave, tmp_path):
    bands = np.moveaxis(DEEP, 2, 0)
    with write_raster(tmp_path / "a.tif", bands, interleave=interleave) as raster:
        raster.write(bands)
        raster.build_overviews([2])
    assert_reads_as(tmp_path / "a.tif", DEEP)


@pytest.mark.parametrize("no_data", [-9999, float(np.finfo(np.float32).min), np.nan, None])
def test_a_rasters_no_data_value_or_mask_is_honoured(no_data, tmp_path):
    valid = BYTES[..., 1] > 50
    band = np.where(valid, DEEP[..., 0] / 2, no_data or 0).astype(np.float32)[None]
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        write_raster(tmp_path / "a.tif", band, nodata=no_data) as raster,
    ):
        raster.write(band)
        if no_data is None:
            raster.write_mask(valid)
    np.testing.assert_array_equal(as_image(tmp_path / "a.tif").valid, valid)


@pytest.mark.parametrize(
    "options", [{"photometric": "minisblack"}, IMAGEJ_STACK, IMAGEJ_STACK | {"truncate": True}]
)
def test_a_tiff_of_several_pages_is_never_blended(options, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(DEEP[..., :3], 2, 0), **options)
    with pytest.raises(ValueError, match=r"a\.tif: it has 3 pages.*one by one"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_an_animation_is_refused(suffix, tmp_path):
    first, second = (Image.fromarray(BYTES[..., frame]) for frame in range(2))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    with pytest.raises(ValueError, match="2 frames"):
        read(tmp_path / f"a.{suffix}")


def test_npy_follows_the_rules_for_arrays(tmp_path):
    np.save(tmp_path / "a.npy", np.moveaxis(DEEP[..., :3], 2, 0))
    np.testing.assert_array_equal(
        as_image(tmp_path / "a.npy", channel_axis=0).pixels, DEEP[..., :3]
    )
    with pytest.raises(ValueError, match="channel_axis"):
        read(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", np.array([[print]]))
    with pytest.raises(ValueError, match="pickle"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["A.PNG", allowed('é <&"> x.png'), "mislabelled.jpg", "bare"])
def test_the_name_does_not_matter(name, tmp_path):
    (tmp_path / name).write_bytes(imagecodecs.png_encode(DEEP[..., :3].copy()))
    assert_reads_as(str(tmp_path / name), DEEP[..., :3])


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.9])
def test_a_truncated_file_is_named(suffix, share, tmp_path):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(np.tile(BYTES[..., :3], (3, 3, 1))).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=rf"cannot read .*a\.{suffix}"):
        read(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"a\.png"):
        read(tmp_path / "a.png")


def test_a_file_too_large_is_refused_before_it_is_decoded(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", BYTES[..., 0], metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for side in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[side].overwrite(60_000)
    with pytest.raises(ValueError, match="too large"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_an_animation_is_a_stack(suffix, tmp_path):
    first, second = (Image.fromarray(BYTES[..., frame]) for frame in range(2))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    frames = [frame.pixels[..., 0] for frame in sl.read_stack(tmp_path / f"a.{suffix}")]
    np.testing.assert_array_equal(frames, [first, second])


@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
def test_an_rgb_tiff_keeps_its_further_bands(planarconfig, tmp_path):
    bands = np.dstack([DEEP, DEEP[..., 0] // 2])
    stored = bands if planarconfig == "contig" else np.moveaxis(bands, 2, 0)
    layout = {"planarconfig": planarconfig, "extrasamples": ["unspecified"] * 2}
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **layout)
    assert_reads_as(tmp_path / "a.tif", bands)


def test_alpha_that_is_not_declared_is_still_alpha(tmp_path):
    logo, path = np.dstack([np.zeros_like(LOGO)] * 3 + [LOGO]), tmp_path / "a.tif"
    tifffile.imwrite(path, logo, photometric="rgb", metadata=None)
    with tifffile.TiffFile(path, mode="r+") as tiff:  # as OpenCV writes it
        tiff.filehandle.seek(tiff.pages[0].tags["ExtraSamples"].offset)
        tiff.filehandle.write((65000).to_bytes(2, "little"))
    np.testing.assert_array_equal(read(path).mean(axis=2), 255 - LOGO)
    np.testing.assert_array_equal(as_image(path, channel_axis=-1).pixels, logo)


def test_planes_of_luma_and_chroma_become_rgb(tmp_path):
    colours = Image.fromarray(BYTES[:2, :3, :3]).resize((48, 32), Image.Resampling.NEAREST)
    planes = np.moveaxis(np.asarray(colours.convert("YCbCr")), 2, 0)
    layout = {"planarconfig": "separate", "compression": "jpeg", "subsampling": (1, 1)}
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="ycbcr", **layout)
    np.testing.assert_allclose(read(tmp_path / "a.tif"), np.asarray(colours, float), atol=4)


@pytest.mark.parametrize(
    "encode",
    [
        lambda pixels: b"P6 25 18 65535\n" + pixels.astype(">u2").tobytes(),
        lambda pixels: b"P3\n# text\n25 18\n65535\n" + " ".join(map(str, pixels.flat)).encode(),
        lambda pixels: imagecodecs.jpeg2k_encode(pixels, reversible=True, codecformat="jp2"),
        lambda pixels: imagecodecs.jpeg2k_encode(pixels, reversible=True, codecformat="j2k"),
    ],
)
def test_ppm_and_jpeg_2000_keep_every_bit(encode, tmp_path):
    (path := tmp_path / "a").write_bytes(encode(DEEP[..., :3].copy()))
    assert_reads_as(path, DEEP[..., :3])
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ValueError, match="cannot read"):
        read(path)


@pytest.mark.parametrize("suffix", ["jpg", "bmp", "gif", "webp", "png"])
@pytest.mark.parametrize("limit", [10, 300], ids=["refuses", "warns"])
@pytest.mark.filterwarnings("error")
def test_pillows_limit_on_size_is_not_ours(suffix, limit, tmp_path, monkeypatch):
    Image.fromarray(BYTES[..., :3]).save(tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    assert read(tmp_path / f"a.{suffix}").shape == (18, 25, 3)
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    "chunk",
    [
        (b"zTXt", b"note\0\0" + zlib.compress(b"a" * 2_000_000)),
        (b"eXIf", b"no such thing"),
        (b"eXIf", b"II*\0\xff\xff\0\0"),
    ],
    ids=["text", "no exif", "cut exif"],
)
def test_a_pngs_notes_do_not_matter(chunk, tmp_path):
    header = b"IHDR", bytes([0, 0, 0, 1] * 2 + [8, 0, 0, 0, 0])
    (tmp_path / "a.png").write_bytes(png([header, chunk]))
    assert read(tmp_path / "a.png") == 7


@pytest.mark.parametrize(("mode", "suffix"), [("P", "png"), ("LA", "png"), ("CMYK", "jpg")])
def test_a_pillow_image_is_read_as_its_file_is(mode, suffix, tmp_path):
    Image.fromarray(BYTES).convert(mode).save(path := tmp_path / f"a.{suffix}")
    with Image.open(path) as image:
        assert_reads_as(path, read(image))
