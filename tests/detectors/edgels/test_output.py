"""What the manual says of the detector's own curves, which no theorem covers."""

import numpy as np
import pytest
import sureline as sl
from edgel_coverage import X0, W, departures, scenes
from skimage import data
from sureline.scenes import distances


def test_contours_mostly_follow_the_graph_and_its_cover_but_can_cross():
    found = [departures(load()) for load in (data.camera, data.coins, data.astronaut)]
    for near_arcs, near_cover, _ in found:
        assert 0.96 < near_arcs < 1
        assert 0.95 < near_cover < 1
    assert sum(crossings for _, _, crossings in found) > 0


@pytest.mark.parametrize("detector", [sl.EdgelContours(), sl.Contours()], ids=repr)
@pytest.mark.parametrize(
    ("snr", "blur", "least"), [(2, 1, 0.85), (3, 2, 0.92), (5, 4, 0.85), (10, 1, 0.97), (30, 4, 1)]
)
def test_the_conclusion_of_theorem_2_usually_holds_for_one_curve(detector, snr, blur, least):
    followed = [
        any(distances(truth, curve.xy).max() < X0 + W for curve in detector(image))
        for truth, image in scenes(snr, blur, 20)
    ]
    assert np.mean(followed) >= least
