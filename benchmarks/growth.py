"""How time and memory grow with ten times the pixels, on content that is hard for each call.

python benchmarks/growth.py [SIDE]
"""

import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import sureline as sl
from numpy.typing import NDArray
from report import header, row
from skimage import data

type Call = Callable[[], object]


def spiral(side: int) -> NDArray[np.uint8]:
    y, x = np.ogrid[:side, :side]
    y, x = np.float32(y - side / 2), np.float32(x - side / 2)
    return (128 + 100 * np.sin(np.hypot(x, y) * (2 * np.pi / 14) - np.arctan2(y, x))).astype("u1")


def text(side: int) -> NDArray[np.uint8]:
    page = data.page()
    return np.pad(page, [(0, side - size) for size in page.shape], "symmetric")


def polygons(side: int) -> Call:
    noise = np.random.default_rng(0).integers(0, 3, (side, side), "u1")
    return sl.level_lines(noise, [1]).to_shapely


CASES: dict[str, Callable[[int], Call]] = {
    "A spiral of period 14, `MeaningfulBoundaries()`": lambda side: partial(
        sl.MeaningfulBoundaries(), spiral(side)
    ),
    'Text, `select="local"`': lambda side: partial(
        sl.MeaningfulBoundaries(select="local"), text(side)
    ),
    "Three-valued noise with a level on a value, `to_shapely`": polygons,
}


def measure(name: str, side: int) -> tuple[float, float]:
    """The best processor time of three, summed over threads, and the peak bytes a pixel."""

    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    call, times, peaks = CASES[name](side), [], []
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS:")
    for _ in range(3):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
        peaks.append(kilobytes("VmHWM:") - before)
    return min(times), 1024 * peaks[0] / side**2


def in_own_process(name: str, side: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, name, side).result()


if __name__ == "__main__":
    small = int(sys.argv[1]) if sys.argv[1:] else 600
    large = round(small * 10**0.5)
    header("Content and call", f"Seconds at {small}²", f"× at {large}²", "Bytes a pixel there")
    for name in CASES:
        (first, _), (second, peak) = (in_own_process(name, side) for side in (small, large))
        row(name, f"{first:.3f}", f"{second / first:.1f}", round(peak))
