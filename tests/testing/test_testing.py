"""`sureline.testing`: it passes what is right, fails what is wrong, and says why."""

import subprocess
import sys

import numpy as np
import pytest
import sureline as sl
from hypothesis import given
from scipy import ndimage
from sureline import testing
from sureline.scenes import Disc, Line, Scene
from sureline.testing import noises, strategies
from sureline.testing._interval import mean_interval

DEFAULTS = [sl.MeaningfulBoundaries(), sl.EdgelContours(), sl.Contours(), sl.Outlines()]
defaults = pytest.mark.parametrize("detector", DEFAULTS, ids=lambda d: type(d).__name__)
EDGELS = sl.EdgelContours(noise="independent")
BLURRED = noises.correlated((64, 64))["blur 2"]

BUNDLES = {
    "poisson": lambda rng, n: rng.poisson(1, n),
    "fives": lambda rng, n: 5 * rng.poisson(0.2, n),
    "tens": lambda rng, n: 10 * (rng.random(n) < 0.1),
    "geometric": lambda rng, n: rng.negative_binomial(0.05, 0.05 / 1.05, n),
    "hundreds": lambda rng, n: 100 * (rng.random(n) < 0.01),
}
"""Laws of counts whose mean is 1."""


@defaults
def test_a_default_detector_passes_both_checks(detector):
    assert testing.assert_false_alarms(detector, noises.laplace()).verdict == "demonstrated"
    assert testing.assert_detects(detector) == 1


def test_the_published_rule_is_rejected_on_laplace_noise():
    published = sl.MeaningfulBoundaries(sl.Contrast(published=True))
    with pytest.raises(AssertionError, match=r"violated(?s:.*)the paper's rule"):
        testing.assert_false_alarms(published, noises.laplace())


@pytest.mark.parametrize("law", BUNDLES)
def test_the_interval_errs_no_more_than_its_risk(law):
    rng = np.random.default_rng(0)
    low, high = np.transpose([mean_interval(BUNDLES[law](rng, 100), 0.05, 1) for _ in range(300)])
    assert np.mean(low > 1) <= 0.05
    if law in ("poisson", "fives", "tens"):
        assert np.mean(high < 1) <= 0.05


def test_three_times_the_bound_is_caught_even_in_bundles():
    rng = np.random.default_rng(0)
    lows = [mean_interval(5 * rng.poisson(0.6, 100), 0.001, 1)[0] for _ in range(100)]
    assert np.mean(np.greater(lows, 1)) > 0.9


def test_few_clean_frames_are_consistent_and_no_more():
    report = testing.false_alarms(EDGELS, noises.gaussian(), trials=5)
    assert (report.mean, report.verdict, report.trials, report.causes) == (0, "consistent", 5, ())


def test_the_worst_frame_can_be_drawn_again():
    report = testing.false_alarms(EDGELS, BLURRED, trials=10, rng=3)
    worst = EDGELS(BLURRED(np.random.default_rng(report.worst_seed)))
    assert len(set(worst.source)) == report.counts.max() > report.counts.min()
    assert report.interval[0] < report.mean == report.counts.mean() < report.interval[1]
    np.testing.assert_equal(
        vars(testing.false_alarms(EDGELS, BLURRED, trials=10, rng=3)), vars(report)
    )


def test_frames_may_be_a_list_a_stack_or_files(tmp_path):
    frames = [BLURRED(np.random.default_rng(seed)) for seed in range(6)]
    paths = [tmp_path / f"{index}.npy" for index in range(6)]
    for path, frame in zip(paths, frames, strict=True):
        np.save(path, frame)
    expected = [len(set(EDGELS(frame).source)) for frame in frames]
    for noise in frames, np.stack(frames), paths:
        report = testing.false_alarms(EDGELS, noise)
        assert (report.counts.tolist(), report.worst_seed) == (expected, np.argmax(expected))


def test_pieces_of_one_curve_count_once():
    def twice(curves, image):
        return curves[np.tile(np.arange(len(curves)), 2)]

    once, doubled = (testing.false_alarms(d, BLURRED, trials=3) for d in (EDGELS, EDGELS >> twice))
    assert once.mean == doubled.mean > 0


def _smoothing_first(image):
    return EDGELS(ndimage.gaussian_filter(image.astype(float), 2))


PATTERN = Scene((64, 64), [Disc((x, 32), 7) for x in (10, 32, 54)]).clean


@pytest.mark.parametrize(
    ("detector", "noise", "cause"),
    [
        (EDGELS, BLURRED, "neighbouring pixels are correlated"),
        (EDGELS, lambda rng: PATTERN + rng.normal(0, 5, (64, 64)), "fixed pattern"),
        (EDGELS, lambda rng: BLURRED(np.random.default_rng(0)), "all alike"),
        (_smoothing_first, noises.masked(noises.gaussian()), "smooth or resize"),
        (lambda _: "four", lambda rng: rng.normal(0, PATTERN**4), "stronger in some places"),
    ],
)
def test_a_failure_names_its_cause(detector, noise, cause):
    with pytest.raises(AssertionError, match=cause):
        testing.assert_false_alarms(detector, noise, trials=20, eps=1)


@pytest.mark.parametrize(
    ("detector", "noise", "options", "message"),
    [
        (sl.Contours, BLURRED, {}, "an instance"),
        (sl.detect, BLURRED, {}, "give one as eps"),
        (EDGELS, np.zeros((9, 9)), {}, "not one image"),
        (EDGELS, np.zeros((9, 9, 3)), {}, "not one image"),
        (EDGELS, "dark.png", {}, "not one image"),
        (EDGELS, iter([]), {}, "list of frames"),
        (EDGELS, [], {}, "no frames"),
        (EDGELS, [np.zeros((9, 9))], {"trials": 2}, "trials must be from 1 to 1"),
        (EDGELS, BLURRED, {"trials": 0}, "trials"),
        (EDGELS, BLURRED, {"risk": 0.95}, "risk"),
    ],
)
def test_bad_arguments_are_named(detector, noise, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        testing.false_alarms(detector, noise, **options)


@pytest.mark.parametrize(
    "step",
    [
        lambda curves, image: curves[:0],
        lambda curves, image: sl.Curves(curves.points + 5, curves.offsets),
        lambda curves, image: sl.Curves(curves.points[:40], [0, 40]),
    ],
    ids=["nothing", "misplaced", "a part"],
)
def test_the_positive_control_fails_a_detector_that_misses(step):
    with pytest.raises(AssertionError, match="in 0% of 3 frames"):
        testing.assert_detects(EDGELS >> step, trials=3)


def test_the_positive_control_needs_every_contour_of_a_scene():
    contours = [Disc((30, 30), 15), Line((70, 0), 1.5, contrast=60)]
    testing.assert_detects(sl.detect, Scene((64, 96), contours, noise=3), trials=3)
    testing.assert_detects(sl.detect, noise=noises.masked(noises.gaussian(5, (64, 96, 3)), 0.001))
    with pytest.raises(AssertionError):
        testing.assert_detects(sl.outlines, Scene((64, 96), contours, noise=3), trials=3)


@given(strategies.edgel_graphs())
def test_compressed_graphs_pass_and_others_fail(graph):
    testing.assert_compressible(graph.compress())
    testing.assert_compressible(graph.compress(scale_space=True), scale_space=True)
    if len(graph.compress().arcs) < len(graph.arcs):
        with pytest.raises(AssertionError, match="arcs diverge"):
            testing.assert_compressible(graph)


@defaults
@given(image=strategies.images())
def test_any_image_gives_valid_curves_below_eps(detector, image):
    curves = (detector >> sl.Refine())(image)
    sl.Curves(**curves._columns())
    assert (curves.log10_nfa < 0).all()


def test_the_ready_made_noises_are_correlated_or_not_as_named():
    def link(noise):
        image = np.atleast_3d(noise(np.random.default_rng(0)))[..., 0]
        ranks = np.unique(image, return_inverse=True)[1].reshape(image.shape)
        return np.corrcoef(ranks[:, 1:].ravel(), ranks[:, :-1].ravel())[0, 1]

    assert all(abs(link(noise)) < 0.03 for noise in noises.independent().values())
    assert all(link(noise) > 0.1 for noise in noises.correlated().values())
    white = noises.gaussian()
    np.testing.assert_allclose(
        noises.blurred(white, (2, 0.5))(np.random.default_rng(0)),
        ndimage.gaussian_filter(white(np.random.default_rng(0)) * 1.0, (0.5, 2), mode="wrap"),
    )


def test_hypothesis_is_optional():
    code = "import sys; sys.modules['hypothesis'] = None; import sureline; sureline.testing.noises"
    subprocess.run([sys.executable, "-c", code], check=True)
