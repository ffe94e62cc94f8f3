"""Fits the weights of `Salient` on BSDS500's training images, and prints them for `score.rs`.

Run `PYTHONPATH=benchmarks python tools/fit_salience.py FOLDER`, with FOLDER as in
`benchmarks/bsds.py`. Each image counts in colour, and in grey at a lesser weight.

Keeping a sample of a curve changes F by an amount that is linear in its pixels, those that are
correct, and the people's pixels that they find. So the best rule keeps the samples whose change is
positive. That is a logistic regression on its sign, with each sample weighed by its size.
"""

import sys

import numpy as np
import sureline as sl
from bsds_peers import grey
from bsds_score import TOLERANCE, _matched, examples, precision_recall_f, rasterised
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.special import expit, log_expit
from skimage.morphology import thin
from sureline import _core

TERMS = 10
STEP, REACH = 3.0, 3
"""The most pixels between samples, and how many samples each way are pooled."""
GREY_WEIGHT = 0.3
HEIGHT_WEIGHT = 1.45
"""The weight of the first term. It sets the unit of salience, which the regression leaves free."""


def samples(pixels: np.ndarray, people: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, its terms; and its pixels that are correct, all of them, and those found."""
    image = sl.Image(pixels)
    curves = sl.EdgelContours()(image)
    rows = _core.salience_terms(curves, image).reshape(-1, 2 + TERMS)
    if not len(rows):
        return np.empty((0, TERMS)), np.empty((0, 3))
    drawn = KDTree(np.argwhere(thin(rasterised(curves, image.shape))))
    nearest = KDTree(rows[:, 1::-1]).query(drawn.data)[1]
    reach = TOLERANCE * np.hypot(*image.shape)
    matched = np.concatenate([_matched(drawn, KDTree(person), reach) for person in people])
    owners = [nearest[np.unique(matched)], nearest, nearest[matched]]
    return pooled(rows), np.transpose([np.bincount(own, minlength=len(rows)) for own in owners])


def pooled(rows: np.ndarray) -> np.ndarray:
    """The terms as means along the curve, since `Salient` keeps whole stretches."""
    curve = np.cumsum(np.hypot(*np.diff(rows[:, :2], axis=0, prepend=-99).T) > 1.1 * STEP)
    index = np.arange(len(rows))
    first = np.maximum(index - REACH, np.searchsorted(curve, curve))
    end = np.minimum(index + REACH + 1, np.searchsorted(curve, curve, "right"))
    sums = np.cumsum(np.pad(rows[:, 2:], [(1, 0), (0, 0)]), axis=0, dtype=float)
    return (sums[end] - sums[first]) / (end - first)[:, None]


def fit(terms: np.ndarray, counts: np.ndarray, people: float) -> np.ndarray:
    is_kept, weights = np.ones(len(terms), bool), np.zeros(TERMS)
    for _ in range(4):
        correct, pixels, found = counts[is_kept].sum(axis=0)
        precision, recall, _ = precision_recall_f(np.array([correct, pixels, found, people]))
        # dF is in proportion to R²·dP + P²·dR.
        change = counts @ [
            recall**2 / pixels,
            -precision * recall**2 / pixels,
            precision**2 / people,
        ]
        weights = regression(terms * np.sign(change)[:, None], abs(change) / abs(change).sum())
        is_kept = terms @ weights > 0
    return weights * HEIGHT_WEIGHT / weights[0]


def regression(signed: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signed @ weights
        return -sizes @ log_expit(margins), -(sizes * expit(-margins)) @ signed

    return minimize(loss, np.zeros(TERMS), jac=True).x


if __name__ == "__main__":
    terms, counts, drawn = [], [], 0.0
    for picture, people in examples(sys.argv[1], "train"):
        for pixels, weight in (picture, 1.0), (grey(picture), GREY_WEIGHT):
            its_terms, its_counts = samples(pixels, people)
            terms.append(its_terms)
            counts.append(weight * its_counts)
            drawn += weight * sum(map(len, people))
    weights = fit(np.concatenate(terms, dtype=float), np.concatenate(counts), drawn)
    print(f"pub const WEIGHTS: [f32; TERMS] = {weights.round(2).tolist()};")
