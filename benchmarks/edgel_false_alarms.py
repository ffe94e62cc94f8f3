"""The mean number of curves that `EdgelContours` finds in noise, as a share of ε.

Run `python benchmarks/edgel_false_alarms.py [megapixels]`.
Each law gets that many pixels at each size, in grey and in colour. A cell is the worst of those.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sureline as sl
from report import header, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.laws import LAWS

EPSILONS = np.array([0.01, 0.1, 1, 10])
SIDES = (16, 64, 256, 512)


def shares(law: Callable[..., np.ndarray], side: int, channels: int, pixels: int) -> np.ndarray:
    rng, trials = np.random.default_rng([side, channels]), max(pixels // side**2, 1)
    detector, trials = sl.EdgelContours(eps=EPSILONS[-1], noise="independent"), min(trials, 4000)
    found = [detector(law(rng, (side, side, channels))).log10_nfa for _ in range(trials)]
    return (np.concatenate(found)[:, None] < np.log10(EPSILONS)).sum(axis=0) / trials / EPSILONS


if __name__ == "__main__":
    pixels = int(float(sys.argv[1] if len(sys.argv) > 1 else 3) * 1e6)
    header("Noise", *(f"ε = {eps:g}" for eps in EPSILONS))
    for name, law in LAWS.items():
        worst = np.max([shares(law, s, c, pixels) for s in SIDES for c in (1, 3)], axis=0)
        row(name, *(f"{share:.2f}" for share in worst))
