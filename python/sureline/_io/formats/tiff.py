"""TIFFs. tifffile sorts the pages into series with named axes, and a plane is cut from those."""

import math
import struct
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from sureline._arrays import Array
from sureline._io.formats.decoded import Decoded, Facts, Planes, check_room, upright
from sureline._io.formats.geotiff import is_geotiff, read_geotiff
from sureline._io.formats.microscopy import imagej_facts, ome_facts

if TYPE_CHECKING:
    import tifffile

_ORIENTATION = 274
_IMAGE_AXES = "YXCS"
"""Rows, columns, channels, and the samples of a pixel. Any other axis runs through a stack."""
_ASIDES = ("thumbnail", "label", "macro")
"""The names of the small pictures that come with a slide."""


def open_tiff(file: BinaryIO) -> Planes:
    from tifffile import TiffFile

    tiff, path = TiffFile(file), Path(file.name)
    _check_directories(tiff)
    every = list(enumerate(tiff.series))
    chosen = [(number, series) for number, series in every if not _is_aside(series)] or every[:1]
    if not chosen:
        raise ValueError("it holds no image")
    is_scientific = tiff.is_ome or tiff.is_imagej
    has_mask = any(series.keyframe.is_mask for _, series in every)
    is_map = not is_scientific and (has_mask or is_geotiff(tiff, path))
    facts = _facts(tiff)
    planes = [
        (number, series, dict(zip(stack, index, strict=True)))
        for number, series in chosen
        for stack in [_stack_axes(series)]
        for index in np.ndindex(*stack.values())
    ]

    def decode(index: int) -> Decoded:
        number, series, place = planes[index]
        page, sizes = series.keyframe, dict(zip(series.axes, series.shape, strict=True))
        depth = sizes.get("C", 1) * sizes.get("S", 1) * series.dtype.itemsize
        check_room(sizes.get("Y", 1), sizes.get("X", 1), depth)
        if is_map and not series.is_truncated and page.imagedepth == 1 and "C" not in sizes:
            own = series[int(np.ravel_multi_index([0, *place.values()], [1, *_sizes(series)]))]
            return _map(path, _whole(own), page)
        pixels, has_alpha = _colours(page, _samples(tiff, series, place), is_scientific)
        decoded = Decoded(pixels, has_alpha, facts.get(number, Facts()))
        return upright(decoded, page.tags.valueof(_ORIENTATION))

    pages = (page for _, series in chosen if series.is_multifile for page in series)
    files = {page.parent.filehandle.path for page in pages if page and page.parent is not tiff}
    companions = tuple(map(Path, sorted(files)))
    if all(series.axes[axis] in "TZ" for _, series, place in planes for axis in place):
        ranks = {number: rank for rank, (number, _) in enumerate(chosen)}
        positions = [
            ({"series": ranks[number]} if len(chosen) > 1 else {})
            | {series.axes[axis].lower(): index for axis, index in place.items()}
            for number, series, place in planes
        ]
    else:
        positions = [{"page": page} for page in range(len(planes))]
    return Planes(decode, positions, companions=companions)


def _map(path: Path, page: tifffile.TiffPage, keyframe: tifffile.TiffPage) -> Decoded:
    """GDAL leaves a palette or inverted greys to its caller."""
    from tifffile import PHOTOMETRIC

    decoded = read_geotiff(path, page)
    if keyframe.photometric not in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        return decoded
    colours, _ = _colours(keyframe, np.asarray(decoded.pixels), is_scientific=False)
    hidden = np.ma.getmaskarray(decoded.pixels).any(axis=2, keepdims=True)
    return decoded._replace(
        pixels=np.ma.MaskedArray(colours, np.broadcast_to(hidden, colours.shape))
    )


def _is_aside(series: tifffile.TiffPageSeries) -> bool:
    page = series.keyframe
    is_named = series.kind != "ome" and series.kind != "shaped" and series.name.lower() in _ASIDES
    return bool(page.is_reduced or page.is_mask or is_named)


def _stack_axes(series: tifffile.TiffPageSeries) -> dict[int, int]:
    """The size of each axis that the stack runs along."""
    sizes = enumerate(zip(series.axes, series.shape, strict=True))
    return {axis: size for axis, (name, size) in sizes if name not in _IMAGE_AXES and size > 1}


def _sizes(series: tifffile.TiffPageSeries) -> list[int]:
    return list(_stack_axes(series).values())


def _facts(tiff: tifffile.TiffFile) -> dict[int, Facts]:
    """By the number of the series."""
    kind = tiff.series[0].kind
    if kind == "ome" and tiff.ome_metadata:
        return dict(enumerate(ome_facts(tiff.ome_metadata)))
    return {0: imagej_facts(tiff)} if tiff.is_imagej else {}


def _check_directories(tiff: tifffile.TiffFile) -> None:
    """tifffile only logs that pages are missing, and goes on with those that it has."""
    if not len(tiff.pages):
        raise ValueError("it holds no image")
    planes = sum(math.prod(series.shape) // series.keyframe.size for series in tiff.series)
    is_short = planes < (tiff.imagej_metadata or {}).get("images", 1)
    if (end := tiff.pages.next_page_offset) is not None:
        tiff.filehandle.seek(end)
        link = tiff.filehandle.read(tiff.tiff.offsetsize)
        is_short |= len(link) < tiff.tiff.offsetsize
        is_short = is_short or struct.unpack(tiff.tiff.offsetformat, link)[0] > 0
    if is_short:
        raise ValueError("it is cut short: some of its pages are missing")


def _whole(page: Any) -> Any:
    """The page, if all of it is there. Some decoders would pad what is missing."""
    if page is None:
        raise ValueError("some of its pages are missing, or are in a file that is")
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends, default=math.inf) > page.parent.filehandle.size:
        raise ValueError("it is cut short: its pixels run past its end")
    return page


def _samples(
    tiff: tifffile.TiffFile, series: tifffile.TiffPageSeries, place: dict[int, int]
) -> Array:
    """One plane as `(H, W, channels)`, for which only its own pages are read."""
    shape, size = series.shape, series.keyframe.size
    # The first axes count pages, and the others lie within a page.
    split = next(axis for axis in range(len(shape) + 1) if math.prod(shape[axis:]) == size)
    key = tuple(
        slice(place[a], place[a] + 1) if a in place else slice(None) for a in range(len(shape))
    )
    numbers = np.arange(math.prod(shape[:split])).reshape(shape[:split])[key[:split]]
    block = _page_pixels(tiff, series, np.ravel(numbers).tolist())
    block = block.reshape(np.shape(numbers) + shape[split:])[(..., *key[split:])]
    rows, columns = (series.axes.index(name) for name in "YX")
    return np.moveaxis(block, [rows, columns], [0, 1]).reshape(shape[rows], shape[columns], -1)


def _page_pixels(
    tiff: tifffile.TiffFile, series: tifffile.TiffPageSeries, numbers: list[int]
) -> Array:
    if not series.is_truncated:
        handles = {_whole(series[number]).parent.filehandle for number in numbers}
        with ExitStack() as others:
            for handle in handles - {tiff.filehandle}:  # the other files of a set
                handle.open()
                others.enter_context(handle)
            return np.asarray(tiff.asarray(numbers, series=series))
    # One page stands for all, and the others' pixels follow its own.
    first, handle = series.keyframe, tiff.filehandle
    block = np.empty((len(numbers), first.size), series.dtype)
    for number, out in zip(numbers, block, strict=True):
        start = first.dataoffsets[0] + number * first.nbytes
        if start + first.nbytes > handle.size:
            raise ValueError("it is cut short: its pixels run past its end")
        handle.read_array(tiff.byteorder + series.dtype.char, first.size, start, out=out)
    return block


def _colours(page: tifffile.TiffPage, samples: Array, is_scientific: bool) -> tuple[Array, bool]:
    """The colours as displayed, and whether alpha follows. A microscope's values are as stored."""
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    model, extra = page.photometric, page.extrasamples[-1] if page.extrasamples else None
    has_alpha = extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    # OpenCV does not declare its alpha.
    has_alpha |= model == PHOTOMETRIC.RGB and page.samplesperpixel == 4 and extra is None
    has_alpha &= samples.shape[2] == page.samplesperpixel
    if is_scientific and model in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        model = PHOTOMETRIC.MINISBLACK
    stored, alpha = np.split(samples, [samples.shape[2] - has_alpha], axis=2)
    colours, full = stored, 1.0 if samples.dtype.kind == "f" else 2.0**page.bitspersample - 1
    if extra == EXTRASAMPLE.ASSOCALPHA and has_alpha:
        colours = np.divide(colours * full, alpha, out=np.zeros(colours.shape), where=alpha > 0)

    match model:
        case PHOTOMETRIC.MINISBLACK | PHOTOMETRIC.RGB:
            pass
        case PHOTOMETRIC.MINISWHITE if colours.dtype.kind == "b":
            colours = ~colours
        case PHOTOMETRIC.MINISWHITE:
            colours = (int(full) if colours.dtype.kind == "u" else full) - colours
        case PHOTOMETRIC.YCBCR if page.compression in (6, 7) and page.planarconfig == 1:
            pass  # the JPEG decoder gave RGB
        case PHOTOMETRIC.YCBCR if colours.dtype == np.uint8 and colours.shape[2] == 3:
            from PIL.Image import frombytes

            picture = frombytes("YCbCr", colours.shape[1::-1], colours.tobytes())
            colours = np.asarray(picture.convert("RGB"))
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            colours = page.colormap.T.take(colours[..., 0].astype(np.intp), axis=0)
        case PHOTOMETRIC.SEPARATED if colours.shape[2] == 4:
            colours = (full - colours[..., :3]) * (full - colours[..., 3:]) / full
        case other:
            raise ValueError(f"its colours are {getattr(other, 'name', other)}; save it as RGB")
    if colours is stored:
        return samples, has_alpha
    return np.dstack([colours, alpha]) if has_alpha else colours, has_alpha
