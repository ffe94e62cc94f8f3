"""The bound on false alarms, for every criterion with every selection.

`noise="auto"` only drops more, so the papers' model is the harder case.
"""

from functools import partial

import numpy as np
import pytest
import sureline as sl
from sureline.testing import false_alarms, noises

CRITERIA = [
    sl.Contrast(),
    sl.Contrast(scales=4),
    sl.Regularity(),
    sl.Regularity((5, 20)),
    sl.Contrast() & sl.Regularity(),
    sl.Contrast(scales=3) | sl.Regularity(),
]
DETECTORS = {
    f"{criterion} {select}": sl.MeaningfulBoundaries(criterion, select=select, noise="independent")
    for criterion in CRITERIA
    for select in ("all", "maximal", "local")
} | {"outlines": sl.Outlines(noise="independent"), "closed outlines": sl.Outlines(close=True)}


def assert_bound(detector, noise, trials, eps):
    report = false_alarms(detector.with_eps(eps), noise, trials=trials)
    assert report.mean <= eps, report


@pytest.mark.parametrize("name", DETECTORS)
def test_mean_false_alarms_are_at_most_eps(name):
    for law in noises.independent():
        small, large = (noises.independent((side, side))[law] for side in (16, 64))
        check = partial(assert_bound, DETECTORS[name])
        check(small, trials=40, eps=0.1)
        check(noises.masked(large), trials=2, eps=1)
        check(large, trials=5, eps=1)
        check(large, trials=2, eps=10)


@pytest.mark.parametrize("law", noises.independent())
def test_the_default_keeps_the_bound_in_colour_on_large_images_and_at_a_small_eps(law):
    check = partial(assert_bound, sl.MeaningfulBoundaries(select="all", noise="independent"))
    check(noises.independent((512, 512))[law], trials=1, eps=1)
    check(noises.independent((128, 128, 3))[law], trials=5, eps=1)
    check(noises.independent((24, 24))[law], trials=300, eps=0.01)


@pytest.mark.parametrize("select", ["all", "maximal"])
def test_the_published_rule_breaks_the_bound_on_laplace_noise(select):
    detector = sl.MeaningfulBoundaries(sl.Contrast(published=True), select=select)
    with pytest.raises(AssertionError, match="violated"):
        assert_bound(detector, noises.laplace(), trials=40, eps=1)


def test_pixel_doubled_noise_is_not_a_flat_image_full_of_edges():
    def doubled(rng):
        return np.kron(noises.gaussian(10, (64, 64))(rng), np.ones((2, 2)))

    assert false_alarms(sl.MeaningfulBoundaries(noise="independent"), doubled, trials=10).mean < 5
