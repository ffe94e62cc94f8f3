"""`calibrate` restores the bound on correlated noise, and keeps what is really there."""

import pickle

import numpy as np
import pytest
import sureline as sl
from support.extensions import Bright
from sureline import testing
from sureline.scenes import Disc, Scene
from sureline.testing import noises

FAMILIES = {
    "lines": sl.MeaningfulBoundaries(noise="independent"),
    "edgels": sl.EdgelContours(noise="independent"),
}
"""With the default `noise`, these tests would leave `calibrate` nothing to do."""
COMPOSED = {
    "contours": sl.Contours(),
    "outlines": sl.Outlines(),
    "union": sl.any_of(FAMILIES["lines"] >> sl.CleanUp(), FAMILIES["edgels"]) >> sl.Refine(),
}
families = pytest.mark.parametrize("detector", FAMILIES.values(), ids=FAMILIES)
SMALL = noises.correlated((64, 64))["blur 2"]


def with_disc(noise, radius=20):
    frame = noise(np.random.default_rng(0))
    disc = Disc(np.divide(frame.shape, 2), radius, contrast=9 * frame.std())
    return frame + Scene(frame.shape, [disc]).clean


@pytest.mark.parametrize(
    ("name", "law"),
    [(name, law) for name in FAMILIES for law in noises.correlated()]
    + [(name, "blur 2") for name in COMPOSED],
)
def test_the_bound_holds_and_a_disc_is_found(name, law):
    noise = noises.correlated()[law]
    tuned = sl.calibrate((FAMILIES | COMPOSED)[name], noise, trials=60)
    assert testing.false_alarms(tuned, noise, trials=50).mean <= 1
    testing.assert_detects(tuned, noise=noise, trials=10)


@pytest.mark.parametrize("detector", [sl.Contours(), sl.Outlines()], ids=repr)
def test_it_mends_the_default_on_speckle(detector):
    noise = noises.speckle(2, (192, 192))
    tuned = sl.calibrate(detector, noise, trials=60)
    after = testing.false_alarms(tuned, noise, trials=50).mean
    assert after <= 1 < testing.false_alarms(detector, noise, trials=20).mean
    testing.assert_detects(tuned, noise=noise, trials=10)


@families
def test_a_short_clear_contour_is_kept(detector):
    sigma = SMALL(np.random.default_rng(0)).std()
    scene = Scene((64, 64), [Disc((31.3, 32.2), 7, contrast=9 * sigma)])
    testing.assert_detects(sl.calibrate(detector, SMALL), scene, noise=SMALL)


@families
def test_the_bound_carries_to_larger_images_and_smaller_eps(detector):
    tuned = sl.calibrate(detector, SMALL)
    assert testing.false_alarms(tuned, noises.correlated((384, 384))["blur 2"], trials=8).mean <= 1
    assert testing.false_alarms(tuned.with_eps(0.1), SMALL, trials=200).mean <= 0.1


@families
def test_nothing_is_lost_on_independent_noise(detector):
    white = noises.gaussian(10, (64, 64))
    tuned = sl.calibrate(detector, white, trials=20)
    for seed in range(10):
        image = Scene((64, 64), [Disc((32, 32), 3 + seed, contrast=30)], noise=10).render(seed)
        np.testing.assert_array_equal(tuned(image).points, detector(image).points)


def test_a_few_frames_do_and_too_few_are_refused():
    frames = [SMALL(np.random.default_rng(seed)) for seed in range(10)]
    tuned = sl.calibrate(FAMILIES["edgels"], frames)
    assert testing.false_alarms(tuned, SMALL).mean <= 1
    with pytest.raises(ValueError, match=r"too few frames: eps = 0\.01 needs at least 500, not 10"):
        sl.calibrate(sl.Contours(eps=0.01), frames)
    with pytest.raises(TypeError, match="takes a detector"):
        sl.calibrate(sl.detect, frames)


@pytest.mark.parametrize("name", FAMILIES | COMPOSED)
def test_the_result_pickles_and_its_repr_is_code(name):
    tuned = sl.calibrate((FAMILIES | COMPOSED)[name], SMALL, trials=10)
    assert eval(repr(tuned), vars(sl)) == pickle.loads(pickle.dumps(tuned)) == tuned


@families
def test_units_and_values_under_a_mask_do_not_matter(detector):
    tuned, image = sl.calibrate(detector, SMALL, trials=20), with_disc(SMALL)
    expected = tuned(image)
    assert len(expected)
    for other in image / 255, image * 1e-200, image + 1e6:
        np.testing.assert_allclose(tuned(other).log10_nfa, expected.log10_nfa, rtol=0.02)
    valid = np.indices(image.shape)[0] != 30
    np.testing.assert_equal(
        tuned(image, mask=valid)._columns(), tuned(np.where(valid, image, np.inf))._columns()
    )
    for flat in np.zeros((9, 9)), np.full((9, 9), np.nan), np.zeros((1, 1)):
        assert not len(tuned(flat))


@pytest.mark.parametrize("trials", [6, 60])
def test_large_bundles_get_a_wider_margin(trials):
    def banded(rng):
        return rng.normal(0, 1, (64, 128)) + rng.normal(0, 1, (64, 1))

    tuned = sl.calibrate(
        sl.MeaningfulBoundaries(select="all", noise="independent"), banded, trials=trials
    )
    assert testing.false_alarms(tuned, banded).mean <= 1
    testing.assert_detects(tuned, noise=banded, trials=5)


def test_the_nfa_is_only_raised_and_salience_is_left():
    image = with_disc(noises.correlated()["blur 2"], radius=6)
    detector = sl.Contours(noise="independent")
    before, after = detector(image), sl.calibrate(detector, SMALL, trials=20)(image)
    kept = np.isin(before.salience, after.salience)
    assert 0 < kept.sum() == len(after) < len(before)
    assert (after.log10_nfa >= before.log10_nfa[kept]).all()
    assert (after.log10_nfa > before.log10_nfa[kept]).any()


def test_untested_curves_that_noise_makes_are_tested_by_their_strength():
    tuned = sl.calibrate(Bright(), SMALL)
    assert testing.false_alarms(Bright(), SMALL, trials=10).mean > 2
    assert testing.false_alarms(tuned, noises.correlated((192, 192))["blur 2"], trials=20).mean <= 1
    assert (tuned(with_disc(SMALL)).log10_nfa < 0).tolist() == [True]


def test_untested_curves_that_noise_never_makes_stay_untested():
    tuned = sl.calibrate(Bright(eps=0.1, shortest=110), noises.gaussian(10, (6, 6)), trials=60)
    image = Scene((128, 128), [Disc((64, 64), 40)]).clean
    assert np.isnan(tuned(image).log10_nfa).tolist() == [True]
    assert not len(tuned.with_eps(0.01)(image))
