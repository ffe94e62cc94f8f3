"""Fits the constants of `Particles`, and prints them for `particles/score.rs`.

Run `PYTHONPATH=benchmarks python tools/fit_particles.py FOLDER`, with FOLDER as in
`benchmarks/particles.py`. It reads every other image of each set, from the first, and drawn plates.
The benchmark scores the rest.

The weights are a logistic regression of whether a candidate matches a true object. Which candidates
there are depends a little on the weights, so it is run twice. The least chance is then the greatest
at which the count on `fluorescence` is not low by more than `SHORTFALL`.
"""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
import sureline as sl
from nuclei import examples
from plates import plate
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from skimage.draw import polygon
from sureline import _core

SHARES = {"fluorescence": 0.65, "nih3t3": 0.15, "stained": 0.12, "plates": 0.15}
"""How much each set counts, whatever its size."""
MATCHING = 0.45, 0.7
"""The IoUs between which a candidate comes to count as a match."""
RIDGE = 2e-5
SHORTFALL = 0.0
"""Before the test against noise, which drops more of what is crowded."""

type Example = tuple[np.ndarray, np.ndarray]
type Trial = tuple[list[float], float] | None


def best_iou(points: np.ndarray, truth: np.ndarray, areas: np.ndarray) -> float:
    covered = truth[polygon(points[:, 1], points[:, 0], truth.shape)]
    shared = np.bincount(covered, minlength=len(areas))[1:]
    return float((shared / np.maximum(len(covered) + areas[1:] - shared, 1)).max(initial=0))


def candidates(example: Example, trial: Trial) -> np.ndarray:
    """A row for each: its IoU with the truth, and its terms."""
    image, truth = example
    found, areas = _core.particle_examples(sl.Image(image), trial), np.bincount(truth.ravel())
    if len(found["offsets"]) == 1:
        return np.empty((0, 0))
    outlines = np.split(found["points"], found["offsets"][1:-1])
    ious = [best_iou(points, truth, areas) for points in outlines]
    return np.column_stack([ious, found["terms"].reshape(len(ious), -1)])


def regression(sets: dict[str, list[Example]], trial: Trial) -> list[float]:
    tables, sizes = [], []
    for name, own in sets.items():
        each = (candidates(example, trial) for example in own)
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


def least_chance(own: list[Example], weights: list[float]) -> float:
    images, true = [sl.Image(image) for image, _ in own], sum(int(t.max()) for _, t in own)
    for chance in (percent / 100 for percent in range(34, 10, -2)):
        each = (_core.find_particles(i, 1e30, False, None, None, (weights, chance)) for i in images)
        if sum(len(np.asarray(found["truncated"])) for found in each) >= (1 - SHORTFALL) * true:
            break
    return chance


if __name__ == "__main__":
    sets = {
        name: list(islice(examples(Path(sys.argv[1], name)), 0, None, 2))
        for name in SHARES
        if name != "plates"
    }
    sets["plates"] = [plate(seed) for seed in range(20)]
    weights = regression(sets, (regression(sets, None), 0.3))
    print(f"weights: {weights},\nleast_chance: {least_chance(sets['fluorescence'], weights)},")
