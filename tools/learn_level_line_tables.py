"""Learn the laws of length and regularity on level lines of Gaussian white noise.

`python tools/learn_level_line_tables.py` rewrites `_tables/level_lines.json`, always the same.
"""

import json
from pathlib import Path

import numpy as np
import sureline as sl
from sureline import _core
from sureline._arrays import Ints

REGULARITY_LENGTHS = (3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80)
REGULARITY_STEPS = 200
LONGEST = 1000
"""Longer lines are too rare to learn from; they are counted together, after the others."""


def noise_lines(rng: np.random.Generator, size: int) -> sl.Curves:
    return sl.level_lines(rng.normal(0, 50, (size, size)).round(), np.arange(-255, 255) + 0.5)


def length_counts(lines: sl.Curves) -> Ints:
    points = np.minimum(np.ceil(lines.length / 2).astype(int), LONGEST // 2 + 1)
    return np.bincount(points, minlength=LONGEST // 2 + 2)


def regularity_counts(lines: sl.Curves, length: int) -> Ints:
    values = _core.regularities(lines[lines.length >= 10 * length], length)
    return np.histogram(values, REGULARITY_STEPS, (0, 1))[0]


def main() -> None:
    rng = np.random.default_rng(2005)
    samples = []
    for _ in range(4):
        lines = noise_lines(rng, 512)
        long = lines[lines.length >= 10 * min(REGULARITY_LENGTHS)]
        samples.append(
            [length_counts(lines), *(regularity_counts(long, n) for n in REGULARITY_LENGTHS)]
        )
    by_length, *by_regularity = (sum(column).tolist() for column in zip(*samples, strict=True))
    tables = {
        "length": by_length,
        "regularity": dict(zip(REGULARITY_LENGTHS, by_regularity, strict=True)),
    }
    path = Path(__file__).parents[1] / "python/sureline/_tables/level_lines.json"
    path.write_text(json.dumps(tables, separators=(",", ":")).replace("],", "],\n") + "\n")


if __name__ == "__main__":
    main()
