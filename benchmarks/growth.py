"""How time and memory grow with ten times the pixels, on content that is hard for each call.

python benchmarks/growth.py [SIDE [CASE...]]
"""

import multiprocessing
import sys
import time
from collections.abc import Callable, Sized
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import sureline as sl
from report import header, in_turn, row, with_peak_bytes
from skimage import data

type Call = Callable[[], Sized]

LINES = sl.MeaningfulBoundaries()


def spiral(side: int, reach: float, detector: sl.Detector = LINES) -> Call:
    """Of period 14, within `reach` times half the side. Within a disc, its lines are closed."""
    y, x = (np.float32(axis - side / 2) for axis in np.ogrid[:side, :side])
    radius = np.hypot(x, y)
    wave = np.sin(radius * (2 * np.pi / 14) - np.arctan2(y, x))
    image = 128 + 80 * np.where(radius < reach * side / 2 - 10, wave, -1)
    return partial(detector, image.astype(np.uint8))


def text(side: int, detector: sl.Detector) -> Call:
    image = np.pad(data.page(), [(0, side - size) for size in data.page().shape], "symmetric")
    return partial(detector, image)


def discs(side: int) -> Call:
    """One for every 6 × 6 pixels, which makes 100,000 at a side of 1897."""
    y, x = np.ogrid[:side, :side]
    image = np.where(np.hypot(x % 6 - 2.5, y % 6 - 2.5) < 1.7, 200, 20)
    return partial(sl.outlines, np.pad(image.astype(np.uint8), 2, constant_values=20))


def polygons(side: int) -> Call:
    """One region runs through it all, and touches itself and its holes everywhere."""
    noise = np.random.default_rng(0).integers(0, 3, (side, side), "u1")
    return sl.level_lines(np.pad(noise, 1), [0]).to_shapely


CASES: dict[str, Callable[[int], Call]] = {
    "spiral": partial(spiral, reach=2),
    "closed-spiral": partial(spiral, reach=1),
    "text": partial(text, detector=sl.MeaningfulBoundaries(select="local")),
    "polygons": polygons,
    "outlines-spiral": partial(spiral, reach=1, detector=sl.Outlines()),
    "outlines-text": partial(text, detector=sl.Outlines()),
    "outlines-discs": discs,
}


def measure(name: str, side: int, runs: int) -> tuple[float, int, float]:
    """The best processor time, over all threads; the result's size; and the peak bytes a pixel."""

    call = CASES[name](side)
    result, peak = with_peak_bytes(call)
    size = len(getattr(result, "points", result))
    del result
    return in_turn(call, runs=(runs, runs), clock=time.process_time)[0], size, peak / side**2


def in_own_process(name: str, side: int, runs: int = 2) -> tuple[float, int, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, name, side, runs).result()


if __name__ == "__main__":
    small = int(sys.argv[1]) if sys.argv[1:] else 600
    large = round(small * 10**0.5)
    header("", f"Seconds at {small}²", f"Time at {large}², ×", "Result, ×", "Bytes a pixel")
    for name in sys.argv[2:] or CASES:
        before, after = (in_own_process(name, side) for side in (small, large))
        growth = (f"{after[part] / before[part]:.1f}" for part in range(2))
        row(name, f"{before[0]:.2f}", *growth, round(after[2]))
