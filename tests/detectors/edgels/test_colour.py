import numpy as np
import pytest
import sureline as sl
from skimage import data
from sureline.scenes import Disc, Scene

LUMA = np.array([0.299, 0.587, 0.114])
both = pytest.mark.parametrize("detector", [sl.EdgelContours(), sl.Contours()], ids=repr)


def disc(centre=(40, 40), radius=25):
    return Scene((80, 80), [Disc(centre, radius, contrast=1)], 0).clean[..., None]


def noisy(image, deviation=2):
    return image + np.random.default_rng(0).normal(0, deviation, image.shape)


def radial_error(curve):
    return np.abs(np.hypot(*(curve.xy - 40).T) - 25).max()


@both
@pytest.mark.parametrize("deviation", [0, 2])
@pytest.mark.parametrize("hue", np.arange(8) * np.pi / 4)
def test_an_edge_between_colours_of_equal_brightness_is_found_once(detector, hue, deviation):
    change = 40 * (np.cos(hue) * np.array([1, -1, 0]) + np.sin(hue) * np.array([0.5, 0.5, -1]))
    change -= change @ LUMA
    (curve,) = detector(np.round(noisy(128 + disc() * change, deviation)))
    assert curve.closed
    assert radial_error(curve) < 0.2
    assert np.median(curve.contrast) == pytest.approx(np.sqrt(np.mean(change**2)), rel=0.05)


@both
def test_a_contour_stays_closed_where_its_brighter_side_changes(detector):
    ramp = np.linspace(-12, 12, 80)[:, None, None]
    (curve,) = detector(noisy(128 + ramp + disc() * ([60, -30.6, 0] - ramp)))
    assert curve.closed


@both
@pytest.mark.parametrize("sign", [1, -1])
def test_the_brighter_side_is_on_the_same_hand_in_colour(detector, sign):
    curves = detector(noisy(128 + sign * disc() * [80, -30, 0]))
    assert np.sign(curves.signed_area).tolist() == [sign]


@both
def test_grey_stored_as_colour_is_grey(detector):
    grey = data.camera()[50:250, 150:350]
    expected, found = detector(grey), detector(np.dstack([grey] * 3))
    assert np.array_equal(found.points, expected.points)
    assert np.allclose(found.contrast, expected.contrast)


@both
@pytest.mark.parametrize("count", [2, 5, 9])
def test_each_channel_counts_whatever_its_unit(detector, count):
    image = noisy(np.zeros((80, 80, count)), 1)
    image[..., :1] += 30 * disc((20, 20), 12)
    image[..., -1:] -= 30 * disc((55, 55), 15)
    image[..., 0] *= 1000
    curves = detector(np.moveaxis(image, -1, 0), channel_axis=0)
    assert sorted(curves.area) == pytest.approx([np.pi * 12**2, np.pi * 15**2], rel=0.02)


@both
def test_a_colour_photograph_gives_the_same_curves_in_any_unit(detector):
    image = data.astronaut()[:200, 100:300]
    expected = detector(image)
    for other in image / 255, image.astype(np.uint16) * 257, np.float32(image) / 255, image + 1e6:
        assert np.allclose(detector(other).points, expected.points, atol=1e-3)


@both
def test_a_black_logo_on_transparent_black_is_found(detector):
    (curve,) = detector(np.uint8(disc() * [0, 0, 0, 255]))
    assert curve.closed
    assert radial_error(curve) < 0.1
