"""How the time of `Split` grows: `python benchmarks/split.py`. Prints a table of docs/split.md."""

import numpy as np
import sureline as sl
from report import header, row, seconds

SIDES = [256, 512, 1024, 2048]
"""Of the image, in pixels. The number of points grows as its area."""


def discs(x: np.ndarray, y: np.ndarray, apart: int, radius: float) -> np.ndarray:
    return radius - np.hypot(x % apart - apart / 2, y % apart - apart / 2)


def spiral(z: np.ndarray) -> np.ndarray:
    return np.minimum(np.sin(abs(z) / 2 + np.angle(z)), z.real.max() - abs(z))


SCENES = {
    "Pairs of discs": lambda x, y: 6 - np.hypot(abs(x % 25 - 12) - 5, y % 16 - 8),
    "One sheet of packed discs": lambda x, y: discs(x, y, 16, 8.5),
    "One perforated sheet": lambda x, y: np.minimum(-discs(x, y, 16, 3), np.hypot(x, y - 99) - 20),
    "One spiral": lambda x, y: spiral(x - x.mean() + 1j * (y - y.mean())),
}


if __name__ == "__main__":
    header("µs a point", *(f"{side}²" for side in SIDES), "Curves in and out, at the largest")
    for name, scene in SCENES.items():
        cells = []
        for side in SIDES:
            y, x = np.indices((side, side))
            image = sl.Image(np.pad(scene(x, y).clip(-1, 1), 2, constant_values=-1))
            curves = sl.level_lines(image, [0.01])
            cells.append(f"{1e6 * seconds(sl.Split(), curves, image) / len(curves.points):.1f}")
        row(name, *cells, f"{len(curves):,} → {len(sl.Split()(curves, image)):,}")
