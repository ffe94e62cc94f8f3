"""How much of what `detect` finds in one view of a scene it finds again in another, beside Canny.

Prints the table of docs/contours.md: `python benchmarks/repeatability.py FOLDER`. FOLDER holds
`SCENE/N.png`, and in `SCENE/N.csv` the homography from view 1 to view N. The figure is the share of
one view's pixels that are within 1.5 px of the other's, as a mean of the two ways round. Canny's
threshold is set in each view to give as many pixels as `detect`.
"""

import sys
from pathlib import Path

import numpy as np
import sureline as sl
from bsds_score import rasterised
from report import header, row
from scipy.optimize import bisect
from scipy.spatial import KDTree
from skimage import feature, io, morphology, transform

PAIRS = {"graf 1→3, viewpoint": ("graf", 3), "bikes 1→4, blur": ("bikes", 4)}


def maps(image: np.ndarray) -> list[np.ndarray]:
    """Those of `detect` and of Canny."""
    ours = morphology.thin(rasterised(sl.detect(image), image.shape))

    def canny(high: float) -> np.ndarray:
        return morphology.thin(feature.canny(image, 2, high / 2, high))

    return [ours, canny(bisect(lambda high: canny(high).sum() - ours.sum(), 1, 200, xtol=1))]


def found_again(first: np.ndarray, second: np.ndarray, matrix: np.ndarray) -> float:
    def shared(own: np.ndarray, other: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        points = np.argwhere(own)[:, ::-1]
        there = transform.matrix_transform(points, matrix)
        return points[((there >= 0) & (there < other.shape[::-1])).all(axis=1)]

    before = transform.matrix_transform(shared(first, second, matrix), matrix)
    after = shared(second, first, np.linalg.inv(matrix))
    gaps = KDTree(after).query(before)[0], KDTree(before).query(after)[0]
    return float(np.mean([np.mean(each < 1.5) for each in gaps]))


if __name__ == "__main__":
    header("Pair", "`detect`", "Canny")
    for name, (scene, view) in PAIRS.items():
        folder = Path(sys.argv[1], scene)
        matrix = np.loadtxt(folder / f"{view}.csv", delimiter=",")
        both = zip(
            *(maps(io.imread(folder / f"{number}.png")) for number in (1, view)), strict=True
        )
        row(name, *(f"{found_again(first, second, matrix):.2f}" for first, second in both))
