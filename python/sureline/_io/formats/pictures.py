"""Ordinary pictures, at full depth and as a viewer displays them."""

import io
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from sureline._arrays import Array
from sureline._io.formats.decoded import Decoded, Planes, check_room, upright
from sureline._io.warning_filter import filtering

if TYPE_CHECKING:
    import PIL.Image

type _Reader = Callable[[BinaryIO], PIL.Image.Image]

_EXIF_ORIENTATION = 274
_PNG_CHANNELS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}


def open_npy(file: BinaryIO) -> Planes:
    return Planes(lambda _: Decoded(np.load(_rewound(file), allow_pickle=False), None))


def open_png(file: BinaryIO) -> Planes:
    """Pillow would cut 16-bit colour to 8 bits, and refuse long texts."""
    from imagecodecs import png_decode

    chunks = _png_header(file)
    if b"acTL" in chunks:
        return open_other(_rewound(file))
    width, height, depth, colours = struct.unpack_from(">IIBB", chunks[b"IHDR"])

    def decode(_: int) -> Decoded:
        check_room(height, width, _PNG_CHANNELS[colours] * max(depth // 8, 1))
        decoded = _with_any_alpha(png_decode(_rewound(file).read()))
        return upright(decoded, _orientation(chunks[b"eXIf"])) if b"eXIf" in chunks else decoded

    return Planes(decode)


def _png_header(file: BinaryIO) -> dict[bytes, bytes]:
    """The chunks before the pixels, by name."""
    file.seek(8)
    chunks = {}
    while len(head := file.read(8)) == 8 and head[4:] != b"IDAT":
        chunks[head[4:]] = file.read(int.from_bytes(head[:4]) + 4)[:-4]
    if len(head) < 8 or b"IHDR" not in chunks:
        raise ValueError("it is cut short")
    return chunks


def _orientation(exif: bytes) -> object:
    """EXIF is a small TIFF. Viewers ignore one that is damaged."""
    from tifffile import TiffFile

    try:
        with TiffFile(io.BytesIO(exif.removeprefix(b"Exif\0\0"))) as tiff:
            return tiff.pages.first.tags.valueof(_EXIF_ORIENTATION)
    except ValueError, IndexError, KeyError, struct.error:
        return None


def open_jpeg_2000(file: BinaryIO) -> Planes:
    from imagecodecs import jpeg2k_decode
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    header = Jpeg2KImageFile(file)

    def decode(_: int) -> Decoded:
        check_room(header.height, header.width, 4 * len(header.getbands()))
        if header.mode in ("CMYK", "P", "PA"):
            return from_pillow(header)
        return _with_any_alpha(jpeg2k_decode(_rewound(file).read(), planar=False))

    return Planes(decode)


def open_netpbm(file: BinaryIO) -> Planes:
    from netpbmfile import NetpbmFile

    netpbm = NetpbmFile(file)

    def decode(index: int) -> Decoded:
        shape = netpbm.height, netpbm.width, netpbm.depth
        check_room(*shape[:2], netpbm.frames * netpbm.depth * netpbm.dtype.itemsize)
        return Decoded(netpbm.asarray(copy=False, cache=True).reshape(-1, *shape)[index], False)

    return _frames(decode, 1 if netpbm.magicnumber in ("P2", "P3") else netpbm.frames)


def open_jpeg(file: BinaryIO) -> Planes:
    # Unlike `Image.open`, this takes a photograph with a preview appended as one image.
    from PIL.JpegImagePlugin import JpegImageFile

    return _pillow_frames(JpegImageFile, file)


def open_other(file: BinaryIO) -> Planes:
    from PIL import Image, UnidentifiedImageError

    try:
        return _pillow_frames(Image.open, file)
    except UnidentifiedImageError:
        raise ValueError("it is not an image in a known format") from None


def _header(reader: _Reader, file: BinaryIO) -> PIL.Image.Image:
    """Our limit on size applies, not Pillow's. That is global, so it is lifted only at need."""
    from PIL import Image

    with filtering("error", Image.DecompressionBombWarning):
        with suppress(Image.DecompressionBombError, Image.DecompressionBombWarning):
            return reader(_rewound(file))
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return reader(_rewound(file))
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _pillow_frames(reader: _Reader, file: BinaryIO) -> Planes:
    def decode(index: int) -> Decoded:
        image.seek(first + index)
        return from_pillow(image)

    image = _header(reader, file)
    first = image.tell()
    return _frames(decode, getattr(image, "n_frames", 1))


def _frames(decode: Callable[[int], Decoded], count: int) -> Planes:
    return Planes(decode, [{"t": t} for t in range(count)] if count > 1 else [{}], "frames")


def from_pillow(image: PIL.Image.Image) -> Decoded:
    check_room(image.height, image.width, 2 * len(image.getbands()))
    image.load()  # which turns a TIFF upright, and drops its tag
    try:
        orientation = image.getexif().get(_EXIF_ORIENTATION)
    except SyntaxError, struct.error:
        orientation = None
    is_deep = image.mode == "F" or image.mode.startswith("I")
    if image.has_transparency_data and not is_deep:
        image = image if image.mode in ("LA", "RGBA") else image.convert("RGBA")
    elif image.mode not in ("1", "L", "RGB") and not is_deep:
        image = image.convert("RGB")
    return upright(_with_any_alpha(np.asarray(image)), orientation)


def _with_any_alpha(pixels: Array) -> Decoded:
    return Decoded(pixels, pixels.shape[2:] in ((2,), (4,)))


def _rewound(file: BinaryIO) -> BinaryIO:
    file.seek(0)
    return file
