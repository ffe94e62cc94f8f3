"""Scores of segments and ellipses against labels."""

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

NEAR, TURN, SHORTEST = 2.0, np.radians(5), 10.0


def f_score(precision: float, recall: float) -> float:
    return 2 * precision * recall / max(precision + recall, 1e-12)


def _lengths(segments: np.ndarray) -> np.ndarray:
    return np.hypot(*(segments[:, 2:] - segments[:, :2]).T)


def _overlaps(own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pair that runs together: their indices, the stretch of the first that the second
    covers, and that over their union."""
    length = _lengths(own)[:, None]
    way = ((own[:, 2:] - own[:, :2]) @ [1, 1j])[:, None] / length
    start, end = (
        ((others[:, k : k + 2] @ [1, 1j]) - (own[:, :2] @ [1, 1j])[:, None]) / way for k in (0, 2)
    )
    low, high = np.minimum(start.real, end.real), np.maximum(start.real, end.real)
    first, last = np.maximum(low, 0), np.minimum(high, length)
    with np.errstate(all="ignore"):
        slope = (end - start).imag / (end - start).real
        aside = start.imag + slope * ((first + last) / 2 - start.real)
    i, j = np.nonzero((last > first) & (abs(aside) < NEAR) & (abs(slope) < np.tan(TURN)))
    union = np.maximum(high, length) - np.minimum(low, 0)
    return i, j, first[i, j], last[i, j], (last - first)[i, j] / union[i, j]


def _matched(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The length that is covered, that of the segments which match whole, and all the length."""
    (i, _, first, last, iou), lengths = _overlaps(own, others), _lengths(own)
    # Laid end to end, the stretches' union is a running maximum.
    offsets = np.cumsum(lengths + 1) - lengths
    order = np.argsort(first + offsets[i])
    first, last = (first + offsets[i])[order], (last + offsets[i])[order]
    reached = np.maximum.accumulate(np.append(0, last))[:-1]
    covered = (last - np.maximum(first, reached)).clip(0).sum()
    return np.array([covered, lengths[np.unique(i[iou > 0.5])].sum(), lengths.sum()])


def segment_scores(pairs: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, float]:
    """From the found and the labelled segments of each image, as rows of x₀, y₀, x₁, y₁.

    Found ones of 10 px or more match a label within 2 px and 5°, weighted by length.
    """
    pairs = [(f[_lengths(f) >= SHORTEST], true[_lengths(true) > 0]) for f, true in pairs]
    found = sum(_matched(f, true) for f, true in pairs)
    labelled = sum(_matched(true, f) for f, true in pairs)
    precision, recall = found[:2] / found[2], labelled[:2] / labelled[2]
    return {
        "precision": precision[0],
        "recall": recall[0],
        "F by length": f_score(precision[0], recall[0]),
        "F by whole segments": f_score(precision[1], recall[1]),
    }


def _polygons(ellipses: np.ndarray) -> np.ndarray:
    x, y, a, b, turn = ellipses.T[..., None]
    angles = np.linspace(0, 2 * np.pi, 40)
    rims = x + 1j * y + (a * np.cos(angles) + 1j * b * np.sin(angles)) * np.exp(1j * turn)
    return shapely.polygons(np.stack([rims.real, rims.imag], axis=-1))


def ellipse_scores(pairs: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, float]:
    """From rows of x, y, semi-axes and angle. They match one to one, at an IoU above 0.8.

    The median offset of the centres, which is the labels' own, is taken out first.
    """

    def matches(found: np.ndarray, true: np.ndarray, shift: np.ndarray) -> np.ndarray:
        found = found - np.append(shift, [0, 0, 0])
        own, others, iou = _polygons(found), _polygons(true), np.zeros((len(found), len(true)))
        i, j = shapely.STRtree(others).query(own)
        both = shapely.area(shapely.intersection(own[i], others[j]))
        iou[i, j] = both / (shapely.area(own[i]) + shapely.area(others[j]) - both)
        i, j = linear_sum_assignment(iou > 0.8, maximize=True)
        return (found[i, :2] - true[j, :2])[iou[i, j] > 0.8]

    offset = np.median(np.concatenate([matches(*pair, np.zeros(2)) for pair in pairs]), axis=0)
    errors = np.concatenate([matches(*pair, offset) for pair in pairs])
    precision, recall = (len(errors) / sum(len(pair[k]) for pair in pairs) for k in (0, 1))
    return {
        "precision": precision,
        "recall": recall,
        "F": f_score(precision, recall),
        "median error of the centre": float(np.median(np.hypot(*errors.T))),
    }
