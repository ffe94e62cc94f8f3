"""What `EdgelContours` finds, and what `Contours` must find too."""

import os
import subprocess
import sys

import numpy as np
import pytest
import sureline as sl
from scipy import ndimage
from skimage import data
from sureline.scenes import Disc, Line, Polygon, Scene, directed_hausdorff, distances

both = pytest.mark.parametrize("detector", [sl.EdgelContours(), sl.Contours()], ids=repr)


def share_covered(truth, curves, tolerance):
    """By the one curve that covers the most."""
    return max((np.mean(distances(truth[::3], c.xy) < tolerance) for c in curves), default=0)


def as_set(curves):
    return {(curve.log10_nfa, curve.xy.tobytes()) for curve in curves}


@both
@pytest.mark.parametrize(("blur", "snr"), [(1, 3), (2, 5), (4, 10)])
def test_one_path_covers_a_noisy_disc(detector, blur, snr):
    scene = Scene((128, 128), [Disc((63.3, 64.6), 40, blur=blur)], noise=100 / snr)
    for seed in range(5):
        curves = detector(scene.render(seed))
        assert share_covered(scene.curves().points, curves, max(1.5, blur)) >= 0.95


@pytest.mark.parametrize(("blur", "error"), [(1, 0.03), (2, 0.04), (4, 0.09)])
def test_position_blur_and_contrast_are_read_at_snr_30(blur, error):
    scene = Scene((128, 128), [Disc((63.3, 64.6), 40, contrast=90, blur=blur)], noise=3)
    (disc,) = sl.EdgelContours()(scene.render(0))
    assert disc.closed
    assert np.sqrt(np.mean(distances(disc.xy, scene.curves().points) ** 2)) < error
    assert np.abs(disc.blur / blur - 1).max() < 0.1
    assert np.abs(disc.contrast / 90 - 1).max() < 0.1


def test_a_wider_scale_reads_a_softer_edge():
    scene = Scene((200, 200), [Disc((100, 100), 60, blur=8)], noise=3)
    (disc,) = sl.EdgelContours(scales=(2, 4, 8, 16))(scene.render(0))
    assert disc.closed
    assert np.median(disc.blur) == pytest.approx(8, rel=0.1)


@pytest.mark.parametrize("angle", [90, 60, 45])
@pytest.mark.parametrize("seed", range(3))
def test_a_shadow_crosses_a_sharp_edge_unbroken_in_scale_space(angle, seed):
    theta = 0.3 + seed
    sharp = Line((80, 80), theta, contrast=80, blur=0.6)
    shadow = Line((80, 80), theta + np.radians(angle), contrast=60, blur=4)
    scene = Scene((160, 160), [sharp, shadow], noise=2)
    image = scene.render(seed)
    curves = sl.EdgelContours(scale_space=True)(image)
    cover = sl.EdgelGraph.from_image(image).compress(scale_space=True).cover()
    assert len(curves) == 2
    for truth, tolerance in zip(scene.curves(), (1.5, 4), strict=True):
        assert share_covered(truth.xy, curves, tolerance) > 0.97
        assert share_covered(truth.xy, cover, tolerance) > 0.97


@both
def test_coins_come_out_closed(detector):
    curves = detector(data.coins())
    assert ((curves.area > 900) & (curves.parent == -1)).sum() >= 22


@both
def test_a_square_keeps_its_corners(detector):
    square = Polygon([(20.3, 15.2), (61.1, 24.4), (52.2, 66.1), (11.4, 56.9)], blur=0.7)
    scene = Scene((80, 80), [square], noise=2)
    (curve,) = detector(scene.render(0))
    assert curve.closed
    assert directed_hausdorff(scene.curves().points, curve.xy) < 1


@both
@pytest.mark.parametrize("blur", [0.5, 1, 3])
@pytest.mark.parametrize("theta", [0, 0.5, 2, 4.4])
def test_a_contour_runs_from_border_to_border(detector, blur, theta):
    scene = Scene((70, 101), [Line((50.2, 34.7), theta, blur=blur)], noise=2)
    (curve,) = detector(scene.render(0))
    ends, truth = curve.xy[[0, -1]], scene.curves().points[[0, -1]]
    assert np.abs(ends - truth).max() < 1
    assert ((ends == 0) | (ends == [100, 69])).any(axis=1).all()


@both
def test_no_contour_enters_a_mask_and_what_it_hides_does_not_matter(detector):
    image = Scene((100, 100), [Disc((50, 50), 30)], noise=2).render(0)
    mask = np.ones((100, 100), bool)
    mask[:, 47:50] = False
    curves = detector(image, mask=mask)
    assert (len(curves), curves.closed.any()) == (2, False)
    assert curves.length.sum() > 0.92 * 2 * np.pi * 30
    assert all(np.ptp(np.sign(curve.xy[:, 0] - 48)) == 0 for curve in curves)
    assert as_set(detector(np.where(mask, image, 1e9), mask=mask)) == as_set(curves)


@both
def test_eps_is_only_a_threshold(detector):
    image = data.astronaut()[:300, :300]
    most = detector.with_eps(1e6)(image)
    rank = -most.salience if isinstance(detector, sl.Contours) else most.log10_nfa
    assert (np.diff(rank) >= 0).all()
    counts = []
    for exponent in 3, 0, -2, -30, -100:
        curves = detector.with_eps(10.0**exponent)(image)
        assert as_set(curves) == as_set(most[most.log10_nfa < exponent])
        counts.append(len(curves))
    assert len(most) > counts[1] > counts[3] > counts[4] > 0


def test_eps_is_only_a_threshold_where_little_stands_out():
    every, surest = (sl.detect(data.grass(), eps=eps, noise="independent") for eps in (1, 1e-30))
    assert 0 < len(surest) < len(every)
    assert as_set(surest) == as_set(every[every.log10_nfa < -30])


@both
def test_a_contour_that_leaves_the_image_does_not_run_on_along_the_border(detector):
    scene = Scene((48, 48), [Line((24, 24), 0.6, blur=2)], noise=10)
    truth = scene.curves().points
    assert max(distances(detector(scene.render(s))[0].xy, truth).max() for s in range(300)) < 2.5


def test_any_number_of_threads_gives_the_same_curves():
    code = (
        "import hashlib, pickle, skimage.data, sureline as sl\n"
        "image = skimage.data.astronaut()\n"
        "graph = sl.EdgelGraph.from_image(image[:200, :200])\n"
        "found = sl.detect(image), sl.EdgelContours(scale_space=True)(image), graph.cover()\n"
        "print(hashlib.sha256(pickle.dumps(found)).hexdigest())"
    )
    digests = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | threads)
        for threads in ({"RAYON_NUM_THREADS": count} for count in "125")
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scales": ()}, "scales"),
        ({"scales": 4}, "scales"),
        ({"scales": (0,)}, "scales"),
        ({"scales": (2.5,)}, "scales"),
        ({"eps": 0}, "eps"),
        ({"scale_space": "yes"}, "scale_space"),
    ],
)
def test_bad_parameters_are_named(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        sl.EdgelContours(**arguments)


@pytest.mark.parametrize("scales", [(1,), (6, 10), (2, 128), (128,)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (5, 5), (70, 70, 3)])
def test_any_scales_suit_any_size(scales, shape):
    image = np.random.default_rng(0).normal(size=shape)
    assert not len((sl.EdgelContours(scales=scales, scale_space=True) >> sl.Salient())(image))


def crosses_whole(curves):
    return np.ptp(curves[0].xy[:, 0]) > 130


def test_a_gap_is_bridged_only_if_the_edge_goes_on_through_it():
    y, x = np.indices((60, 140))
    is_gap = abs(x - 70) < 4
    rngs = map(np.random.default_rng, range(20))
    disturbed = [rng.normal(40.0 * (y >= 30), np.where(is_gap, 30, 2)) for rng in rngs]
    for noise, share in ("auto", 0.9), ("independent", 0):
        whole = [crosses_whole(sl.EdgelContours(noise=noise)(image)) for image in disturbed]
        assert np.mean(whole) == pytest.approx(share, abs=0.2)
    dashes = np.random.default_rng(0).normal(100.0 * (abs(y - 30) < 2) * ~is_gap, 2)
    assert not crosses_whole(sl.EdgelContours()(dashes))


def test_a_contour_is_drawn_on_to_the_edge_that_it_runs_into():
    y, x = np.indices((80, 80))
    clean = ndimage.gaussian_filter(np.where(y < 30, 220.0, np.where(x < 40, 40, 70)), 1.5)
    image = np.random.default_rng(0).normal(clean, 2)
    for noise, gap in ("auto", pytest.approx(0, abs=0.5)), ("independent", pytest.approx(4, abs=3)):
        _, stem = sl.EdgelContours(noise=noise)(image)
        assert stem.xy[:, 1].min() - 29.5 == gap
