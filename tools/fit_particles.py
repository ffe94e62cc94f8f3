"""Fits the constants of `Particles`, and prints them for `particles/score.rs`.

Run `PYTHONPATH=benchmarks python tools/fit_particles.py FOLDER`, with FOLDER as in
`benchmarks/particles.py`. It reads every other image of each set, from the first, and drawn plates.
The benchmark scores the rest.

The weights are a logistic regression of whether a candidate matches a true object. Which candidates
there are depends a little on the present weights, so runs differ a little. The first least chance
gives the truest counts on the fluorescence sets, and the second the best F1 on `stained`.
"""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
import sureline as sl
from nuclei import counts, examples, pooled_f1
from plates import plate
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from skimage.draw import polygon
from sureline import _core

SHARES = {"fluorescence": 0.65, "nih3t3": 0.15, "stained": 0.16, "plates": 0.5}
"""How much each set counts, whatever its size."""
MATCHING = 0.45, 0.7
"""The IoUs between which a candidate comes to count as a match."""
RIDGE = 2e-5

type Example = tuple[np.ndarray, np.ndarray]


def best_iou(points: np.ndarray, truth: np.ndarray, areas: np.ndarray) -> float:
    covered = truth[polygon(points[:, 1], points[:, 0], truth.shape)]
    shared = np.bincount(covered, minlength=len(areas))[1:]
    return float((shared / np.maximum(len(covered) + areas[1:] - shared, 1)).max(initial=0))


def candidates(example: Example) -> np.ndarray:
    """A row for each: its IoU with the truth, and its terms."""
    image, truth = example
    found, areas = _core.particle_examples(sl.Image(image)), np.bincount(truth.ravel())
    if len(found["offsets"]) == 1:
        return np.empty((0, 0))
    outlines = np.split(found["points"], found["offsets"][1:-1])
    ious = [best_iou(points, truth, areas) for points in outlines]
    return np.column_stack([ious, found["terms"].reshape(len(ious), -1)])


def regression(sets: dict[str, list[Example]]) -> list[float]:
    tables, sizes = [], []
    for name, own in sets.items():
        each = (candidates(example) for example in own)
        tables.append(np.concatenate([table for table in each if len(table)]))
        objects = sum(int(truth.max()) for _, truth in own)
        sizes.append(np.full(len(tables[-1]), SHARES[name] / objects))
    table, size = np.concatenate(tables), np.concatenate(sizes) / sum(map(np.sum, sizes))
    matches, terms = np.interp(table[:, 0], MATCHING, [0, 1]), table[:, 1:]
    ridge = RIDGE * (np.arange(terms.shape[1]) > 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = terms @ weights
        fit = size @ (matches * log_expit(scores) + (1 - matches) * log_expit(-scores))
        slope = (size * (expit(scores) - matches)) @ terms
        return ridge @ weights**2 / 2 - fit, slope + ridge * weights

    return list(minimize(loss, np.zeros(terms.shape[1]), jac=True, tol=1e-8).x.round(2).tolist())


def totals(own: list[Example], weights: list[float], chance: float) -> np.ndarray:
    """How many objects of a set match, are found, and are true."""

    def labels(image: sl.Image) -> np.ndarray:
        found = _core.find_particles(image, 1.0, False, None, None, (weights, [chance] * 2))
        return sl.Curves._found_in(image, found).to_labels()

    return np.sum([counts(labels(sl.Image(image)), truth) for image, truth in own], axis=0)


def least_chances(sets: dict[str, list[Example]], weights: list[float]) -> list[float]:
    def miscount(chance: float) -> float:
        both = (totals(sets[name], weights, chance) for name in ("fluorescence", "nih3t3"))
        return float(max(abs(found / true - 1) for _, found, true in both))

    def f1(chance: float) -> float:
        return pooled_f1([totals(sets["stained"], weights, chance)])

    return [min((0.2, 0.24, 0.28, 0.32), key=miscount), max((0.28, 0.32, 0.36, 0.4), key=f1)]


if __name__ == "__main__":
    sets = {
        name: list(islice(examples(Path(sys.argv[1], name)), 0, None, 2))
        for name in SHARES
        if name != "plates"
    }
    sets["plates"] = [plate(seed) for seed in range(40)]
    weights = regression(sets)
    print(f"weights: {weights},\nleast_chances: {least_chances(sets, weights)},")
