"""With default settings the bound holds on what cameras make, and real edges are still found."""

import numpy as np
import pytest
import sureline as sl
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data
from support.detectors import assert_same
from sureline.scenes import Disc, Polygon, Scene
from sureline.testing import assert_detects, false_alarms, noises

KINDS = [sl.Contours, sl.EdgelContours, sl.MeaningfulBoundaries, sl.Outlines]
kinds = pytest.mark.parametrize("kind", KINDS)
SMOOTH = noises.blurred(noises.gaussian(20, (160, 160)), 1.5)


def distances_to(points, others):
    return KDTree(others).query(points)[0]


@pytest.mark.parametrize("chain", noises.camera())
def test_the_bound_holds_on_a_camera_chain(chain):
    for kind in KINDS:
        assert false_alarms(kind(), noises.camera()[chain], trials=6).mean <= 1
    for kind in KINDS[1:]:
        assert false_alarms(kind(), noises.camera((384, 384))[chain], trials=2).mean <= 1


@pytest.mark.parametrize("chain", ["blur 2", "jpeg 20", "demosaiced, median, jpeg", "rotated"])
@kinds
def test_a_disc_is_found_in_it(kind, chain):
    assert_detects(kind(), noise=noises.camera()[chain], trials=5)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_papers_model_does_not_keep_the_bound_there(kind):
    assert false_alarms(kind(noise="independent"), SMOOTH, trials=3).mean > 5


@kinds
def test_an_unknown_noise_is_named(kind):
    with pytest.raises(ValueError, match="noise must be one of 'auto', 'independent'"):
        kind(noise="white")


@pytest.mark.parametrize("ground", ["object", "flat margin", "zero margin", "no data"])
@kinds
def test_the_bound_holds_beside_something_else(kind, ground):
    found = 0
    for seed in range(4):
        image = SMOOTH(np.random.default_rng(seed))
        image[:, :40] = {
            "object": image[:, :40] + 80,
            "flat margin": 128,
            "zero margin": 0,
            "no data": np.nan,
        }[ground]
        found += sum(curve.xy[:, 0].min() > 46 for curve in kind()(image))
    assert found <= 4


@pytest.mark.parametrize("kind", [sl.Contours, sl.EdgelContours, sl.Outlines])
def test_a_disc_is_found_where_the_rest_is_forty_times_noisier(kind):
    scene = Scene((128, 300), [Disc((45, 64), 20, contrast=10)])
    noise = np.random.default_rng(0).normal(size=(128, 300)) * np.where(np.arange(300) < 100, 1, 40)
    assert kind()(scene.clean + noise).area == pytest.approx([np.pi * 400], rel=0.04)


@pytest.mark.parametrize("noise", ["auto", "independent"])
@kinds
def test_the_bound_holds_on_noise_that_spans_decades(kind, noise):
    shape = 192, 192
    laws = [noises.gamma(k, shape) for k in (0.02, 0.2)]
    laws += [noises.weibull(0.1, shape), noises.pareto(0.2, shape), noises.lognormal(5, shape)]
    for law in laws:
        assert false_alarms(kind(noise=noise), law, trials=3).mean <= 1


@pytest.mark.parametrize("value", [1e37, -1e37, -3.4e38, 9.97e36, -1e12])
@kinds
def test_one_extreme_pixel_is_no_data(kind, value):
    coins = data.coins()[:150, :200].astype(np.float32)
    spoilt, valid = coins.copy(), np.ones(coins.shape, bool)
    spoilt[140, 5], valid[140, 5] = value, False
    found = kind()(spoilt)
    assert_same(found, kind()(coins, mask=valid))
    usual = kind()(coins).points
    assert distances_to(usual[np.hypot(*(usual - (5, 140)).T) > 60], found.points).max() < 1e-3


@pytest.mark.parametrize("scale", [1e30, 1e-30])
def test_large_or_small_data_are_no_fill_values(scale):
    for image in data.coins()[:90, :90] * scale, (data.coins()[:90, :90] > 140) * scale:
        assert sl.Image(image).valid is None


@kinds
def test_rows_of_an_undeclared_marker_leave_the_curves_away_from_them(kind):
    coins = data.coins().astype(np.float32)
    usual = kind()(coins).points
    coins[:3] = -9999
    assert np.mean(distances_to(usual[usual[:, 1] > 90], kind()(coins).points) < 1) > 0.9


@kinds
def test_the_unit_and_the_offset_do_not_matter(kind):
    scene = Scene((160, 160), [Disc((60, 70), 30, contrast=25), Disc((120, 120), 9, contrast=-30)])
    image = np.round(scene.clean + SMOOTH(np.random.default_rng(0)))
    expected = kind()(image)
    assert len(expected) >= 2
    for other in image / 255, image * 1e-20, image - 1e6, (image * 100).astype(np.uint16):
        assert_same(kind()(other), expected, 1e-4)


@pytest.mark.parametrize("radius", [4, 8, 20])
def test_the_second_test_loses_no_disc_in_white_noise(radius):
    contrast = {4: 5.2, 8: 2.3, 20: 1.25}[radius]
    scene = Scene((128, 128), [Disc((64, 64), radius, contrast=contrast)], noise=1)
    own, both = (
        sum(kind(scene.render(seed)).length.sum() for seed in range(20))
        for kind in (sl.EdgelContours(noise="independent"), sl.EdgelContours())
    )
    assert both > 0.97 * own > 0


def test_a_faint_line_is_not_read_as_noise():
    line = Polygon([(10, 30), (150, 100), (150, 101.5), (10, 31.5)], contrast=-22, blur=0.6)
    scene = Scene((160, 160), [line], background=0)
    noise = noises.blurred(noises.gaussian(5, (160, 160), rounded=False), 0.7)
    assert_detects(sl.EdgelContours(), scene, noise=noise, trials=5)


def test_crowded_objects_are_not_read_as_noise():
    y, x = np.indices((154, 154))
    discs = ndimage.gaussian_filter(200.0 * np.pad(np.hypot(x % 11 - 5, y % 11 - 5) < 4, 3), 0.7)
    assert sl.detect(np.random.default_rng(0).normal(20 + discs, 2).round()).closed.sum() == 14**2


@pytest.mark.parametrize("radius", [12, 40])
@pytest.mark.parametrize("chain", ["blur 1", "blur 2", "jpeg 50", "jpeg 20", "demosaiced"])
def test_standard_errors_match_the_observed_ones_in_correlated_noise(chain, radius):
    centre = np.array([63.7, 64.2])
    clean = Scene((128, 128), [Disc(centre, radius, contrast=100)], background=70).clean

    def sensor(rng):
        return rng.normal(clean, 10)

    name, _, setting = chain.partition(" ")
    wrap = {"blur": noises.blurred, "jpeg": noises.jpeg, "demosaiced": noises.demosaiced}[name]
    camera = wrap(sensor, *map(int, setting.split()))
    found = sl.Curves.concatenate(
        [sl.outlines(camera(np.random.default_rng(seed)))[:1] for seed in range(24)]
    )
    observed = np.hypot(*(found.points - centre).T) - radius
    assert len(found) == 24
    assert np.isnan(found.position_error).mean() < 0.05
    assert 1 / 1.5 < np.sqrt(np.mean(observed**2) / np.nanmean(found.position_error**2)) < 1.5
