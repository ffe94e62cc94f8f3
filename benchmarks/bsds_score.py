"""Precision and recall of boundary maps against the people who drew BSDS500's.

A map is thinned, and its pixels are matched one to one with each person's, within 0.0075 of the
image's diagonal. Recall sums over people; a pixel is correct if it is matched for any of them.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import sureline as sl
from scipy.io import loadmat
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree
from skimage.io import imread
from skimage.morphology import thin

TOLERANCE = 0.0075


def examples(folder: str, split: str) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Each image of a split, with the (row, column) pixels of each person's boundaries."""
    for path in sorted(Path(folder, "images", split).glob("*.jpg")):
        people = loadmat(Path(folder, "groundTruth", split, f"{path.stem}.mat"))["groundTruth"][0]
        yield imread(path), [np.argwhere(person["Boundaries"][0, 0]) for person in people]


def rasterised(found: sl.Curves | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels that curves pass through. A map of pixels is returned as it is."""
    if isinstance(found, np.ndarray):
        return found
    points, offsets = found.points, found.offsets
    starts = np.delete(np.arange(len(points)), np.asarray(offsets[1:]) - 1)
    steps = points[starts + 1] - points[starts]
    parts = np.ceil(2 * np.abs(steps).max(axis=1, initial=0)).astype(int)
    segment = np.repeat(np.arange(len(starts)), parts)
    share = (np.arange(len(segment)) - (np.cumsum(parts) - parts)[segment]) / parts[segment]
    dense = np.concatenate([points, points[starts[segment]] + share[:, None] * steps[segment]])
    x, y = np.rint(dense).astype(int).T
    image = np.zeros(shape, bool)
    image[y, x] = True
    return image


def counts(boundaries: np.ndarray, people: list[np.ndarray]) -> np.ndarray:
    """The map's pixels that are correct, all its pixels, people's pixels found, and all theirs."""
    found = KDTree(np.argwhere(thin(boundaries)))
    reach = TOLERANCE * np.hypot(*boundaries.shape)
    matched = [matching(found, KDTree(person), reach)[0] for person in people]
    correct = len(np.unique(np.concatenate(matched)))
    return np.array([correct, found.n, sum(map(len, matched)), sum(map(len, people))])


def matching(found: KDTree, drawn: KDTree, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The found and the drawn pixels of a largest matching, by a flow from those to these."""
    pairs = found.sparse_distance_matrix(drawn, reach, output_type="ndarray")
    source, sink = found.n + drawn.n, found.n + drawn.n + 1
    near, targets = np.unique(pairs["i"]), np.arange(found.n, source)
    tails = np.concatenate([np.full(len(near), source), pairs["i"], targets])
    heads = np.concatenate([near, pairs["j"] + found.n, np.full(drawn.n, sink)])
    arcs = (tails.astype(np.int32), heads.astype(np.int32))
    network = csr_array((np.ones(len(tails), np.int32), arcs), shape=(sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow
    first, last = (flow[[end]].tocoo() for end in (source, sink))
    return first.col[first.data > 0], last.col[last.data < 0] - found.n


def precision_recall_f(total: np.ndarray) -> tuple[float, float, float]:
    precision, recall = total[0] / max(total[1], 1), total[2] / total[3]
    return precision, recall, 2 * precision * recall / max(precision + recall, 1e-9)
