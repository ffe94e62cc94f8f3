"""Guards on what `detect` keeps. Each limit is just short of what was measured when it was set.

They stand in for BSDS500, which is too large to ship, and are scored as it is.
"""

import numpy as np
import pytest
import sureline as sl
from bsds_score import counts, precision_recall_f, rasterised
from skimage import data
from skimage.morphology import thin
from support.mosaics import mosaics


@pytest.mark.parametrize(
    ("detector", "in_grey", "least_recall", "least_f"),
    [
        (sl.Contours(), False, 0.925, 0.61),
        (sl.Contours(), True, 0.68, 0.41),
        (sl.EdgelContours(), False, 0.93, 0.42),
        (sl.EdgelContours(), True, 0.70, 0.32),
        (sl.EdgelContours(noise="independent"), False, 0.98, 0.275),
        (sl.EdgelContours(noise="independent"), True, 0.87, 0.238),
    ],
    ids=[
        f"{name}, {kind}" for name in ("detect", "edgels", "papers") for kind in ("colour", "grey")
    ],
)
def test_the_boundaries_of_mosaics_are_found(detector, in_grey, least_recall, least_f):
    total = 0
    for picture, edges in mosaics():
        curves = detector(picture @ [0.299, 0.587, 0.114] if in_grey else picture)
        total += counts(rasterised(curves, edges.shape), [np.argwhere(thin(edges))])
    _, recall, f = precision_recall_f(total)
    assert recall > least_recall
    assert f > least_f


KEPT_LENGTHS = {
    "astronaut": 11_240,
    "camera": 6_860,
    "chelsea": 1_990,
    "coffee": 7_370,
    "coins": 3_890,
    "page": 4_320,
    "rocket": 12_600,
    "text": 5_490,
}


@pytest.mark.parametrize("name", KEPT_LENGTHS)
def test_detect_keeps_its_usual_length_of_a_photograph(name):
    """The mean over 16 crops, as one row more or less moves that of `page` by a fifth."""
    image = getattr(data, name)()
    kept = np.mean([sl.detect(image[y:, x:]).length.sum() for y, x in np.ndindex(4, 4)])
    assert kept == pytest.approx(KEPT_LENGTHS[name], rel=0.05)
