"""Guards on where curves lie. Each limit is just short of what was measured when it was set."""

import numpy as np
import pytest
import sureline as sl
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data, measure, transform

ZOOM = 2


def photographed_horse():
    """The silhouette, blurred, halved and with noise; and points close together on its outline."""
    silhouette = np.pad(data.horse() == 0, 20) * 1.0
    outlines = measure.find_contours(ndimage.gaussian_filter(silhouette, 0.7), 0.5)
    dense = [np.linspace(line[:-1], line[1:], 40).reshape(-1, 2) for line in outlines]
    truth = (np.concatenate(dense)[:, ::-1] + 0.5) / ZOOM - 0.5
    small = transform.downscale_local_mean(ndimage.gaussian_filter(silhouette, 1.5), ZOOM)
    return np.random.default_rng(0).normal(80 + 100 * small, 3).round(), truth


@pytest.mark.parametrize(
    ("detector", "most_error", "least_covered"),
    [
        (sl.Contours(), 0.19, 0.91),
        (sl.Contours() >> sl.Refine(), 0.155, 0.91),
        (sl.Outlines(), 0.15, 0.975),
    ],
    ids=["detect", "refined", "outlines"],
)
def test_a_silhouette_is_traced_closely(detector, most_error, least_covered):
    image, truth = photographed_horse()
    points = detector(image).points
    assert np.sqrt(np.mean(KDTree(truth).query(points)[0] ** 2)) < most_error
    assert np.mean(KDTree(points).query(truth)[0] < 1) > least_covered
