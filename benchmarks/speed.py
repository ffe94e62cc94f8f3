"""Times every detector beside three peers, and measures peak memory.

python benchmarks/speed.py [TABLE...] [--photographs FOLDER]

It prints the tables of docs/performance.md in about three minutes. `huge` must be asked for.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import contourpy
import cv2
import numpy as np
import sureline as sl
from bsds_peers import grey, run_edge_drawing
from nuclei import otsu_and_watershed
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from plates import plate
from report import header, in_turn, row, seconds, with_peak_bytes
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
    call = (PEERS | CALLS)[name]
    if subject == "retina":
        return print(seconds(call, grey(data.retina())))
    once = partial(in_turn, partial(call, image := tiled(float(subject))), runs=(1, 1))
    (first,), peak = with_peak_bytes(once)
    print(min(first, *once()), peak / image.size)


def times_of(calls: dict[str, Call], image: Array) -> dict[str, float]:
    """contourpy goes apart, since its hundreds of megabytes would empty the others' caches."""
    rest = {name: partial(call, image) for name, call in calls.items() if name != "contourpy"}
    times = dict(zip(rest, in_turn(*rest.values()), strict=True))
    if "contourpy" in calls:
        times["contourpy"] = in_turn(partial(calls["contourpy"], image), runs=(1, 2))[0]
    return {name: times[name] for name in calls}


def against_peers(images: list[Array]) -> Table:
    calls = PEERS | CALLS
    times = [times_of(calls, image) for image in images]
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


def page() -> Array:
    picture, words = (
        Image.new("L", (512, 512), 235),
        "Pack my box with five dozen liquor jugs. " * 4,
    )
    for line in range(34):
        ImageDraw.Draw(picture).text((4, 15 * line), words[line:], fill=25, font_size=12)
    return np.asarray(picture)


def kinds(_: object) -> Table:
    rng = np.random.default_rng(0)
    field = ndimage.gaussian_filter(rng.normal(size=(512, 512)), 12)
    images = {
        "64² thumbnail": data.camera()[::8, ::8].copy(),
        "512² noise": sl.testing.noises.gaussian(50, (512, 512))(rng),
        "512² print": page(),
        "512² drawing": np.uint8(255) * (field > 0),
        "512² smooth float": (field - field.min()) / np.ptp(field) * 255,
    }
    yield ["ms", *images]
    calls = PEERS | CALLS
    calls["EdgeDrawing"] = lambda image: PEERS["EdgeDrawing"](image.astype(np.uint8, copy=False))
    times = [times_of(calls, image) for image in images.values()]
    for name in calls:
        yield [name, *(f"{1000 * each[name]:.2f}" for each in times)]


def others(_: object) -> Table:
    camera, dish = data.camera(), plate(0)[0]
    found, independent = sl.detect(camera), sl.MeaningfulBoundaries(noise="independent")
    pairs = {
        ("Certify", "detect"): (partial(sl.Certify(), found, camera), partial(sl.detect, camera)),
        ("particles", "Otsu and watershed"): (
            partial(sl.particles, dish),
            partial(otsu_and_watershed, dish),
        ),
        ("MeaningfulBoundaries()", 'The same with noise="independent"'): (
            partial(CALLS["MeaningfulBoundaries()"], camera),
            partial(independent, camera),
        ),
    }
    yield ["", "ms", "Beside", "ms", "Ratio"]
    for (name, peer), calls in pairs.items():
        own, other = in_turn(*calls)
        yield [name, f"{1000 * own:.1f}", peer, f"{1000 * other:.1f}", f"{own / other:.2f}"]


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
        base, *times = in_turn(*(partial(CALLS[name], form) for form in (plain, *forms.values())))
        yield [name, *(f"{own / base:.2f}" for own in times)]


def threads(_: object) -> Table:
    yield ["2 megapixels", "ms on one thread", "× faster on two"]
    for name in MAIN:
        one, two = (in_own_process(name, "retina", threads=count)[0] for count in (1, 2))
        yield [name, f"{1000 * one:.0f}", f"{one / two:.2f}"]


def sizes(_: object) -> Table:
    yield ["", "ns a pixel at 2.5 megapixels", "at 25", "bytes a pixel at 25"]
    for name in ["EdgeDrawing", *(name for name in CALLS if name != "level_lines")]:
        small = seconds((PEERS | CALLS)[name], tiled(2.5))
        large, memory = in_own_process(name, "25")
        yield [name, f"{1000 * small / 2.5:.0f}", f"{1000 * large / 25:.0f}", f"{memory:.0f}"]


def huge(_: object) -> Table:
    yield ["100 megapixels", "seconds", "bytes a pixel"]
    for name in ["MeaningfulBoundaries()", "outlines", "detect"]:
        elapsed, memory = in_own_process(name, "100")
        yield [name, f"{elapsed:.1f}", f"{memory:.0f}"]


def start_up(_: object) -> Table:
    def python(*arguments: str) -> bytes:
        return subprocess.check_output([sys.executable, *arguments])

    bare, whole = in_turn(
        *(partial(python, "-c", f"import {name}") for name in ("numpy", "sureline"))
    )
    yield ["", "ms"]
    yield ["import, beyond NumPy", f"{1000 * (whole - bare):.0f}"]
    with tempfile.TemporaryDirectory() as folder:
        for megapixels in (0.27, 25):
            Image.fromarray(tiled(megapixels)).save(path := f"{folder}/{megapixels}.tif")
            elapsed = seconds(python, "-m", "sureline", path, "-o", f"{path}.svg")
            yield [f"the command, {megapixels} megapixels of TIFF to SVG", f"{1000 * elapsed:.0f}"]


USUAL = photographs, other_photographs, kinds, others, formats, threads, sizes, start_up
TABLES = {table.__name__: table for table in (*USUAL, huge)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--photographs", type=Path, help="a folder; every 25th JPEG is timed too")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.measure:
        return measure(*options.measure)
    has_avx512 = "avx512_vbmi2" in Path("/proc/cpuinfo").read_text()
    print(f"{os.process_cpu_count()} cores, {'with' if has_avx512 else 'without'} AVX-512")
    for name in options.tables or [table.__name__ for table in USUAL]:
        print(f"\n{name}")
        rows = TABLES[name](options.photographs)
        header(*next(rows))
        for cells in rows:
            row(*cells)


if __name__ == "__main__":
    main()
