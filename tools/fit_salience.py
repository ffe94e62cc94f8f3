"""Fits the weights of `Salient` on BSDS500's training images, and prints them for `score.rs`.

Run `PYTHONPATH=benchmarks python tools/fit_salience.py FOLDER`, with FOLDER as in
`benchmarks/bsds.py`. Each image counts in colour, and in grey at a lesser weight.

Keeping a sample of a curve changes F by an amount that is linear in its pixels, those that are
correct, and the people's pixels that they find. So the best rule keeps the samples whose change is
positive. That is a logistic regression on its sign, with each sample weighed by its size.

Two curves can compete for one drawn boundary, and the credit should go to the one that is kept. So
the fit is repeated, with the more salient pixels matched first.
"""

import sys
from dataclasses import dataclass

import numpy as np
import sureline as sl
from bsds_peers import grey
from bsds_score import TOLERANCE, examples, matching, precision_recall_f, rasterised
from scipy.spatial import KDTree
from scipy.special import expit
from skimage.morphology import thin
from sureline import _core

STEP, REACH = 3.0, 3
"""The most pixels between samples, and how many samples each way are pooled."""
GREY_WEIGHT = 0.3
RIDGE = 1e-5
PER_NAT = 2.0
"""The salience of a nat of log-odds."""
TIERS = (1.0, 0.0, -1.0)
"""The log-odds that part the pixels into the groups that are matched in turn."""


@dataclass(frozen=True)
class Example:
    terms: np.ndarray
    """A row for each sample of each curve."""
    pixels: np.ndarray
    """Those of the curves, and in `owners` the sample that each belongs to."""
    owners: np.ndarray
    people: list[np.ndarray]
    tolerance: float
    weight: float

    def counts(self, weights: np.ndarray) -> np.ndarray:
        """For each sample, its pixels that are correct, all of them, and the people's found."""
        tiers = np.digitize(self.terms @ weights, TIERS)[self.owners]
        people, matched = list(self.people), [np.empty(0, int)]
        for tier in np.unique(tiers):
            members = np.flatnonzero(tiers == tier)
            found = KDTree(self.pixels[members])
            for index, person in enumerate(people):
                ours, theirs = matching(found, KDTree(person), self.tolerance)
                matched.append(members[ours])
                people[index] = np.delete(person, theirs, axis=0)
        every = np.concatenate(matched)
        owners = self.owners[np.unique(every)], self.owners, self.owners[every]
        counts = [np.bincount(own, minlength=len(self.terms)) for own in owners]
        return self.weight * np.transpose(counts)


def example(picture: np.ndarray, people: list[np.ndarray], weight: float) -> Example:
    image = sl.Image(picture)
    curves = sl.EdgelContours()(image)
    rows = _core.salience_terms(curves, image).reshape(-1, 2 + _core.SALIENCE_TERMS)
    pixels = np.argwhere(thin(rasterised(curves, image.shape)))
    owners = KDTree(rows[:, 1::-1]).query(pixels)[1]
    return Example(pooled(rows), pixels, owners, people, TOLERANCE * np.hypot(*image.shape), weight)


def pooled(rows: np.ndarray) -> np.ndarray:
    """The terms as means along the curve, since `Salient` keeps whole stretches."""
    curve = np.cumsum(np.hypot(*np.diff(rows[:, :2], axis=0, prepend=-99).T) > 1.1 * STEP)
    index = np.arange(len(rows))
    first = np.maximum(index - REACH, np.searchsorted(curve, curve))
    end = np.minimum(index + REACH + 1, np.searchsorted(curve, curve, "right"))
    sums = np.cumsum(np.pad(rows[:, 2:], [(1, 0), (0, 0)]), axis=0, dtype=float)
    return (sums[end] - sums[first]) / (end - first)[:, None]


def refitted(training: list[Example], weights: np.ndarray) -> np.ndarray:
    terms = np.concatenate([each.terms for each in training])
    counts = np.concatenate([each.counts(weights) for each in training])
    people = sum(each.weight * sum(map(len, each.people)) for each in training)
    for _ in range(3):
        correct, pixels, found = counts[terms @ weights >= 0].sum(axis=0)
        precision, recall, _ = precision_recall_f(np.array([correct, pixels, found, people]))
        # dF is in proportion to R²·dP + P²·dR.
        change = counts @ [
            recall**2 / pixels,
            -precision * recall**2 / pixels,
            precision**2 / people,
        ]
        weights = regression(terms * np.sign(change)[:, None], abs(change) / abs(change).sum())
    return weights


def regression(signed: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method, with a ridge that only steadies it."""
    weights = np.zeros(signed.shape[1])
    for _ in range(7):
        wrong = expit(-signed @ weights)
        hessian = (signed.T * (sizes * wrong * (1 - wrong))) @ signed + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(hessian, (sizes * wrong) @ signed - RIDGE * weights)
    return weights


if __name__ == "__main__":
    training = [
        example(pixels, people, weight)
        for picture, people in examples(sys.argv[1], "train")
        for pixels, weight in ((picture, 1.0), (grey(picture), GREY_WEIGHT))
    ]
    weights = refitted(training, refitted(training, np.zeros(_core.SALIENCE_TERMS)))
    print(f"pub const WEIGHTS: [f32; TERMS] = {(PER_NAT * weights).round(2).tolist()};")
