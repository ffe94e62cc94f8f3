"""One detector of each kind, and images to try them all on."""

import numpy as np
import skimage.data
import sureline as sl

DETECTORS = {
    "maximal": sl.MeaningfulBoundaries(),
    "local": sl.MeaningfulBoundaries(select="local"),
    "composed": sl.MeaningfulBoundaries(sl.Contrast(scales=3) & sl.Regularity()) >> sl.CleanUp(),
    "outlines": sl.Outlines(),
    "particles": sl.Particles(),
    "edgels": sl.EdgelContours(),
    "contours": sl.Contours(),
    "union": sl.any_of(sl.MeaningfulBoundaries(), sl.EdgelContours()),
}


def photograph():
    return skimage.data.coins()[15:160, 10:190]


def disc(shape=(64, 64), centre=(32, 32), radius=18):
    return sl.scenes.Scene(shape, [sl.scenes.Disc(centre, radius)]).clean.round()


def assert_same(found, expected, tolerance=0):
    for name in ("offsets", "closed", "parent", "source"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    for name in ("points", "log10_nfa"):
        np.testing.assert_allclose(
            getattr(found, name), getattr(expected, name), rtol=tolerance, atol=tolerance
        )
