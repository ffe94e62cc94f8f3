"""Times reading against the decoder, intensities against detection, and a mask against a crop.

python benchmarks/files.py [REPEATS]

Files have 2 megapixels, repeated so many times down the image.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import rasterio
import sureline as sl
import tifffile
from PIL import Image
from report import header, in_turn, row
from skimage import data

DETECTORS = {"detect": sl.detect, "outlines": sl.outlines, "boundaries": sl.MeaningfulBoundaries()}


def by_pillow(path: Path) -> object:
    return np.asarray(Image.open(path))


def by_rasterio(path: Path) -> object:
    with rasterio.open(path) as raster:
        return raster.read(masked=True)


def files(folder: Path, repeats: int) -> Iterator[tuple[str, Path, Callable[[Path], object]]]:
    """Each with the library call that decodes it."""
    colour, path = np.tile(data.retina(), (repeats, 1, 1)), folder / "image"
    deep = colour * np.uint16(16) + np.random.default_rng(0).integers(0, 16, colour.shape, "u2")
    Image.fromarray(colour).save(path, "JPEG", quality=90)
    yield "JPEG, Pillow", path, by_pillow
    Image.fromarray(colour).save(path, "PNG")
    yield "PNG, imagecodecs", path, lambda path: imagecodecs.png_decode(path.read_bytes())
    for compression in None, "zlib":
        kind = "deflated" if compression else "uncompressed"
        tifffile.imwrite(path, deep[..., 0], compression=compression)
        yield f"16-bit TIFF, {kind}, tifffile", path, tifffile.imread
        planes, metadata = np.moveaxis(deep, 2, 0), {"axes": "CYX", "PhysicalSizeX": 0.5}
        layout = {"ome": True, "photometric": "minisblack", "compression": compression}
        tifffile.imwrite(path, planes, metadata=metadata, **layout)
        yield f"OME-TIFF of three channels, {kind}, tifffile", path, tifffile.imread
        heights = np.where(colour[..., 0] > 9, deep[..., 0], np.float32(-9999))
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
        layout = {"dtype": "float32", "nodata": -9999, "compress": compression and "deflate"}
        with rasterio.open(
            path, "w", "GTiff", *heights.shape[::-1], 1, **place, **layout
        ) as raster:
            raster.write(heights, 1)
        yield f"GeoTIFF with no-data, {kind}, rasterio", path, by_rasterio


def time_reading(folder: Path, repeats: int) -> None:
    header("File, and its decoder", "Decoder, ms", "`read` / decoder")
    for name, path, decode in files(folder, repeats):
        theirs, ours = in_turn(partial(decode, path), partial(sl.read, path))
        row(name, f"{1000 * theirs:.1f}", f"{ours / theirs:.2f}")


def time_intensities() -> None:
    header("`table(intensity=image)` / detection", *DETECTORS)
    for load in data.coins, data.camera, data.immunohistochemistry:
        image, ratios = load(), []
        for detect in DETECTORS.values():
            table = partial(detect(image).table, intensity=image)
            detection, measuring = in_turn(partial(detect, image), table)
            ratios.append(f"{measuring / detection:.2f}")
        row(load.__name__, *ratios)


def time_masks() -> None:
    frame = np.pad(data.camera(), ((0, 3000 - 512), (0, 4000 - 512)), "symmetric")
    mask, window = np.zeros(frame.shape, bool), np.s_[1100:1300, 2200:2400]
    mask[window] = True
    header("200² in 12 megapixels", "Crop, ms", "Mask / crop")
    for name, detect in DETECTORS.items():
        crop, masked = in_turn(partial(detect, frame[window]), partial(detect, frame, mask=mask))
        row(name, f"{1000 * crop:.1f}", f"{masked / crop:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_reading(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1)
    time_intensities()
    time_masks()
