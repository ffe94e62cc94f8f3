"""Reading image files at full depth, as a viewer displays them."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from sureline._arrays import Array
from sureline._checks import image_size

if TYPE_CHECKING:
    import PIL.Image
    import tifffile

_EXIF_ORIENTATION = 274
_GDAL_NO_DATA = 42113
_ONE_AT_A_TIME = "pass them one by one as arrays, for example to detect_many"


class Decoded(NamedTuple):
    pixels: Array
    """`(H, W)` or `(H, W, channels)`. Masked where the file says that there is no data."""
    has_alpha: bool | None
    """Whether the last channel is opacity. None for a bare array, which does not say."""


def read_image(path: str | os.PathLike[str]) -> Decoded:
    """Decode a file by its content, whatever its name. A bad one raises `ValueError`."""
    with Path(path).open("rb") as file:
        head = file.read(8)
        file.seek(0)
        read = next((read for magic, read in _READERS if head.startswith(magic)), _read_other)
        try:
            return read(file)
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # decoders raise all kinds on damaged files
            raise ValueError(f"cannot read {os.fspath(path)}: {error}") from error


def _read_npy(file: BinaryIO) -> Decoded:
    return Decoded(np.load(file, allow_pickle=False), None)


def _read_png(file: BinaryIO) -> Decoded:
    # Pillow would cut 16-bit colour to 8 bits, so it reads only the header.
    from imagecodecs import png_decode
    from PIL import Image, PngImagePlugin

    header = PngImagePlugin.PngImageFile(file)
    _check_header(header)
    exif = Image.Exif()
    exif.load(header.info.get("exif", b""))
    file.seek(0)
    pixels = _upright(png_decode(file.read()), exif.get(_EXIF_ORIENTATION))
    return Decoded(pixels, pixels.shape[2:] in ((2,), (4,)))


def _read_jpeg(file: BinaryIO) -> Decoded:
    # Unlike `Image.open`, this takes a large photograph, and one with a preview appended.
    from PIL.JpegImagePlugin import JpegImageFile

    return _from_pillow(JpegImageFile(file))


def _read_other(file: BinaryIO) -> Decoded:
    from PIL import Image, UnidentifiedImageError

    try:
        return _from_pillow(Image.open(file))
    except UnidentifiedImageError:
        raise ValueError("it is not an image in a known format") from None


def _check_header(image: PIL.Image.Image) -> None:
    image_size((image.height, image.width))
    if (frames := getattr(image, "n_frames", 1)) > 1:
        raise ValueError(f"it has {frames} frames; {_ONE_AT_A_TIME}")


def _from_pillow(image: PIL.Image.Image) -> Decoded:
    _check_header(image)
    orientation = image.getexif().get(_EXIF_ORIENTATION)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("1", "L", "RGB", "F") and not image.mode.startswith("I"):
        image = image.convert("RGB")
    return Decoded(_upright(np.asarray(image), orientation), image.mode == "RGBA")


def _upright(pixels: Array, orientation: int | None) -> Array:
    """Apply an EXIF or TIFF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels


def _read_tiff(file: BinaryIO) -> Decoded:
    from tifffile import TiffFile

    with TiffFile(file) as tiff:
        page = _only_page(tiff)
        image_size((page.imagelength, page.imagewidth))
        planes = page.asarray(squeeze=False)[:, 0]
        samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        pixels, has_alpha = _tiff_colours(page, samples)
        if (hidden := _tiff_no_data(tiff, page, samples)) is not None:
            pixels = np.ma.MaskedArray(pixels, np.broadcast_to(hidden[..., None], pixels.shape))
        return Decoded(_upright(pixels, page.tags.valueof(_EXIF_ORIENTATION)), has_alpha)


def _only_page(tiff: tifffile.TiffFile) -> tifffile.TiffPage:
    """The one page that is neither a smaller copy nor a mask."""
    pages = [page.aspage() for page in tiff.pages]
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    if not pages:
        raise ValueError("it holds no image")
    # ImageJ writes a large stack behind a single page.
    count = max(len(pages), pages[0].imagedepth, (tiff.imagej_metadata or {}).get("images", 1))
    if count > 1:
        raise ValueError(f"it has {count} pages; read it with tifffile, and {_ONE_AT_A_TIME}")
    return pages[0]


def _tiff_colours(page: tifffile.TiffPage, samples: Array) -> Decoded:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    extra = page.extrasamples[-1] if page.extrasamples else None
    has_alpha = extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    colours, alpha = np.split(samples, [samples.shape[2] - has_alpha], axis=2)
    full = 1.0 if samples.dtype.kind == "f" else 2.0**page.bitspersample - 1
    if extra == EXTRASAMPLE.ASSOCALPHA:
        colours = np.divide(colours * full, alpha, out=np.zeros(colours.shape), where=alpha > 0)

    match page.photometric:
        case PHOTOMETRIC.MINISBLACK:
            pass
        case PHOTOMETRIC.MINISWHITE:
            colours = full - colours
        case PHOTOMETRIC.RGB:
            colours = colours[..., :3]
        case PHOTOMETRIC.YCBCR if page.compression in (6, 7):
            pass  # the JPEG decoder gave RGB
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            colours = page.colormap.T.take(colours[..., 0].astype(np.intp), axis=0)
        case PHOTOMETRIC.SEPARATED if colours.shape[2] == 4:
            colours = (full - colours[..., :3]) * (full - colours[..., 3:]) / full
        case other:
            raise ValueError(f"its colours are {getattr(other, 'name', other)}; save it as RGB")
    return Decoded(np.dstack([colours, alpha]) if has_alpha else colours, has_alpha)


def _tiff_no_data(tiff: tifffile.TiffFile, page: tifffile.TiffPage, samples: Array) -> Array | None:
    """Where a GeoTIFF has no data, by its mask or else by its no-data value."""
    for other in (other.aspage() for other in tiff.pages):
        if other.is_mask and other.shape == samples.shape[:2]:
            return np.asarray(other.asarray() == 0)
    if (text := page.tags.valueof(_GDAL_NO_DATA)) is None:
        return None
    with np.errstate(over="ignore"):
        hidden: Array = np.all(samples == float(text), axis=2)
    return hidden


_READERS: list[tuple[bytes | tuple[bytes, ...], Callable[[BinaryIO], Decoded]]] = [
    (b"\x89PNG", _read_png),
    (b"\xff\xd8\xff", _read_jpeg),
    ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), _read_tiff),
    (b"\x93NUMPY", _read_npy),
]
