"""Times every detector beside three peers, and measures peak memory.

python benchmarks/speed.py [TABLE...] [--photographs FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean

import contourpy
import cv2
import numpy as np
import sureline as sl
from bsds_peers import grey, run_edge_drawing
from numpy.typing import NDArray
from PIL import Image
from report import header, row, seconds
from scipy import ndimage
from skimage import data, feature

Array = NDArray[np.generic]
Call = Callable[[Array], object]
Table = Iterator[list[str]]

CALLS = {
    "MeaningfulBoundaries()": sl.MeaningfulBoundaries(),
    "level_lines": sl.level_lines,
    'select="local"': sl.MeaningfulBoundaries(select="local"),
    "Contrast(scales=4)": sl.MeaningfulBoundaries(sl.Contrast(scales=4)),
    "Contrast() & Regularity()": sl.MeaningfulBoundaries(sl.Contrast() & sl.Regularity()),
    "outlines": sl.outlines,
    "EdgelContours()": sl.EdgelContours(),
    "detect": sl.detect,
}
MAIN = ["MeaningfulBoundaries()", "outlines", "EdgelContours()", "detect"]


def all_level_lines(image: Array) -> object:
    generator = contourpy.contour_generator(z=image, line_type="ChunkCombinedOffset")
    return generator.multi_lines(np.arange(image.min(), image.max()) + 0.5)


PEERS: dict[str, Call] = {
    "contourpy": all_level_lines,
    "Canny": lambda image: feature.canny(image, sigma=2),
    "EdgeDrawing": lambda image: run_edge_drawing(image).getSegments(),
}


def tiled(megapixels: float) -> Array:
    """Mirrored copies of one photograph, made without a larger array on the way."""
    return np.pad(data.camera(), (0, round(1000 * megapixels**0.5) - 512), "symmetric")


def in_own_process(*arguments: str, threads: int = 0) -> list[float]:
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    command = [sys.executable, __file__, "--measure", *arguments]
    return [float(word) for word in subprocess.check_output(command, env=environment).split()]


def measure(name: str, subject: str) -> None:
    """Print the seconds, and for a tiled image of so many megapixels the peak bytes a pixel."""
    if subject == "retina":
        return print(seconds(CALLS[name], grey(data.retina())))

    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    image = tiled(float(subject))
    before, start = kilobytes("VmRSS:"), time.perf_counter()
    CALLS[name](image)
    print(time.perf_counter() - start, 1024 * (kilobytes("VmHWM:") - before) / image.size)


def against_peers(images: list[Array]) -> Table:
    # Each image's timings are taken together, so that a slow spell of the machine hits all alike.
    calls = PEERS | CALLS
    times = [{name: seconds(call, image) for name, call in calls.items()} for image in images]
    mean = {name: geometric_mean(each[name] for each in times) for name in calls}
    yield ["", "ms", "× faster than contourpy", "time / Canny's", "time / EdgeDrawing's"]
    for name, own in mean.items():
        ratios = [f"{own / mean[peer]:.2f}" for peer in ("Canny", "EdgeDrawing")]
        yield [name, f"{1000 * own:.1f}", f"{mean['contourpy'] / own:.1f}", *ratios]


def photographs(folder: Path | None) -> Table:
    images = [data.camera(), data.coins(), grey(data.astronaut()), grey(data.retina())]
    paths = sorted(folder.glob("*.jpg"))[::25] if folder else []
    return against_peers(images + [grey(np.asarray(Image.open(path))) for path in paths])


def other_photographs(_: object) -> Table:
    loaders = [data.coffee, data.chelsea, data.rocket, data.brick, data.hubble_deep_field]
    return against_peers([grey(load()) for load in loaders])


def kinds(_: object) -> Table:
    rng = np.random.default_rng(0)
    field = ndimage.gaussian_filter(rng.normal(size=(512, 512)), 12)
    images = {
        "64² thumbnail": data.camera()[::8, ::8].copy(),
        "512² noise": sl.testing.noises.gaussian(50, (512, 512))(rng),
        "512² binary": np.uint8(255) * (field > 0),
        "512² smooth float": (field - field.min()) / np.ptp(field) * 255,
    }
    yield ["ms", *images]
    for name, call in (PEERS | CALLS).items():
        in_bytes = name == "EdgeDrawing"
        inputs = (image.astype(np.uint8) if in_bytes else image for image in images.values())
        yield [name, *(f"{1000 * seconds(call, image):.2f}" for image in inputs)]


def formats(_: object) -> Table:
    colour = data.astronaut()
    plain, rng = grey(colour), np.random.default_rng(0)
    fine = plain + rng.uniform(-0.5, 0.5, plain.shape)
    forms = {
        "16-bit": plain * np.uint16(257),
        "16-bit, all values": (256 * (fine + 0.5)).astype(np.uint16),
        "float": plain / 255,
        "float, all values": fine.astype(np.float32),
        "colour": colour,
        "masked": np.ma.MaskedArray(plain, ndimage.binary_dilation(fine % 1 < 1e-4, iterations=9)),
    }
    yield ["time / 8-bit grey's", *forms]
    for name in MAIN:
        base = seconds(CALLS[name], plain)
        yield [name, *(f"{seconds(CALLS[name], form) / base:.2f}" for form in forms.values())]


def threads(_: object) -> Table:
    yield ["2 megapixels", "ms on one thread", "× faster on two"]
    for name in CALLS:
        one, two = (in_own_process(name, "retina", threads=count)[0] for count in (1, 2))
        yield [name, f"{1000 * one:.0f}", f"{one / two:.2f}"]


def sizes(_: object) -> Table:
    yield ["", "ns a pixel at 2.5 megapixels", "at 25", "bytes a pixel at 25"]
    for name in [name for name in CALLS if name != "level_lines"]:
        small, large = (1000 * seconds(CALLS[name], tiled(size)) / size for size in (2.5, 25))
        yield [name, f"{small:.0f}", f"{large:.0f}", f"{in_own_process(name, '25')[1]:.0f}"]


def huge(_: object) -> Table:
    yield ["100 megapixels", "seconds", "bytes a pixel"]
    for name in ["MeaningfulBoundaries()", "outlines", "detect"]:
        elapsed, memory = in_own_process(name, "100")
        yield [name, f"{elapsed:.1f}", f"{memory:.0f}"]


def start_up(_: object) -> Table:
    def python(*arguments: str) -> bytes:
        return subprocess.check_output([sys.executable, *arguments])

    program = "import numpy, time; t = time.time(); import sureline; print(time.time() - t)"
    yield ["", "ms"]
    yield [
        "import, beyond NumPy",
        f"{1000 * min(float(python('-c', program)) for _ in range(9)):.0f}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for megapixels in (0.27, 25):
            Image.fromarray(tiled(megapixels)).save(path := f"{folder}/{megapixels}.tif")
            elapsed = seconds(python, "-m", "sureline", path, "-o", f"{path}.svg")
            yield [f"the command, {megapixels} megapixels of TIFF to SVG", f"{1000 * elapsed:.0f}"]


TABLES = {
    table.__name__: table
    for table in (photographs, other_photographs, kinds, formats, threads, sizes, huge, start_up)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; all by default")
    parser.add_argument("--photographs", type=Path, help="a folder; every 25th JPEG is timed too")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.measure:
        return measure(*options.measure)
    for name in options.tables or TABLES:
        print(f"\n{name}")
        rows = TABLES[name](options.photographs)
        header(*next(rows))
        for cells in rows:
            row(*cells)


if __name__ == "__main__":
    main()
