"""Users' own detectors, steps and criteria go wherever the built-in ones do."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import sureline as sl
from support.detectors import assert_same, disc
from support.extensions import Bright, Greys, Long, Retest
from sureline.testing import noises

OWN = {
    "detector": Bright(),
    "step": sl.Contours() >> Greys(),
    "criterion": sl.MeaningfulBoundaries(sl.Contrast() & Long()),
}
own = pytest.mark.parametrize("detector", OWN.values(), ids=OWN)
WHITE = noises.gaussian(10, (16, 16))


def closed_only(curves, image):
    return curves[curves.closed]


@own
@pytest.mark.parametrize(
    "build",
    [
        lambda d: d,
        lambda d: sl.any_of(d, sl.Outlines()),
        lambda d: sl.Pyramid(d, 2) >> sl.Distinct(),
        lambda d: sl.calibrate(d, WHITE, trials=20),
    ],
    ids=["alone", "any_of", "Pyramid", "calibrate"],
)
def test_they_compose(detector, build):
    curves = build(detector)(disc())
    assert curves.area == pytest.approx([np.pi * 18**2], rel=0.05)
    assert curves.shape == (64, 64)
    assert "<image" in curves.to_svg()


def test_they_run_in_other_processes():
    images = [disc(), sl.Image(disc(radius=12))]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for detector in OWN.values():
            found = sl.detect_many(images, detector, executor=pool)
            for curves, expected in zip(found, map(detector, images), strict=True):
                assert_same(curves, expected)
                np.testing.assert_equal(dict(curves.columns), dict(expected.columns))


def test_their_columns_pass_through_any_of_and_a_pyramid():
    assert sl.Pyramid(Bright(), 2)(disc()).finder.tolist() == ["bright"] * 2
    both = sl.any_of(Bright(), Bright() >> Greys())(disc())
    assert list(both.columns) == ["finder", "grey"]
    assert np.isnan(both.log10_nfa).all()


class Boundless(sl.Detector):
    def detect(self, image):
        return sl.Curves([], [0])


@pytest.mark.parametrize(
    "use",
    [sl.any_of, sl.Pyramid, lambda d: sl.calibrate(d, WHITE), lambda d: d.with_eps(2)],
)
@pytest.mark.parametrize("detector", [Boundless(), Boundless() >> sl.Refine()])
def test_a_missing_eps_is_named(use, detector):
    with pytest.raises(TypeError, match=r"Boundless.*eps: float"):
        use(detector)


def test_other_slips_are_named():
    @dataclass(frozen=True)
    class Listing(sl.Detector):
        eps: float = 1.0

        def detect(self, image):
            return []

    class Forgetful(sl.Step):
        def apply(self, curves, image):
            pass

    with pytest.raises(TypeError, match=r"Listing.* must return Curves, not list"):
        sl.any_of(Listing())(disc())
    with pytest.raises(TypeError, match=r"Forgetful.* must return Curves, not NoneType"):
        (Bright() >> Forgetful())(disc())
    with pytest.raises(TypeError, match=r"write Bright\(\)"):
        sl.any_of(Bright)
    with pytest.raises(ValueError, match="eps must be positive"):
        sl.Pyramid(Bright(eps=0))
    with pytest.raises(TypeError, match="a step must be a callable"):
        sl.Refine() >> Bright()
    with pytest.raises(TypeError, match=r"write Simplify\(\)"):
        sl.Refine() >> sl.Simplify


def test_steps_chain_into_a_step_however_they_are_grouped():
    detector, a, b = Bright(), sl.Refine(), sl.Simplify()
    chain = closed_only >> a >> b >> closed_only
    assert isinstance(chain, sl.Step)
    assert chain == (closed_only >> a) >> (b >> closed_only) == pickle.loads(pickle.dumps(chain))
    assert detector >> chain == detector >> closed_only >> a >> b >> closed_only
    assert repr(chain) == "closed_only >> Refine() >> Simplify(tolerance=0.25) >> closed_only"
    found = detector(disc())
    assert_same(chain(found, disc()), b(a(found, disc()), disc()))


def test_a_step_alone_takes_a_mask_and_channels():
    pixels, valid = np.stack([disc()] * 2), np.indices((64, 64))[1] < 40
    found = Bright()(disc())
    refined = sl.Refine()(found, pixels, mask=valid, channel_axis=0)
    moved = (refined.points != found.points).any(axis=1)
    assert moved[found.points[:, 0] < 35].all()
    assert not moved[found.points[:, 0] > 41].any()


def test_a_pipeline_has_one_eps():
    detector = Bright(eps=0.5) >> sl.CleanUp(eps=3) >> Retest()
    assert detector(disc()).bound.tolist() == [0.5]
    assert Retest()(Bright()(disc()), disc()).bound.tolist() == [1]
    assert detector.with_eps(0.1) == Bright(eps=0.1) >> sl.CleanUp(eps=3) >> Retest(0.1)
    assert (Retest(7) >> closed_only).with_eps(0.1) == Retest(0.1) >> closed_only
    explicit = Bright() >> Retest(7)
    assert explicit(disc()).bound.tolist() == [7]
    assert sl.any_of(explicit, explicit, eps=0.5)(disc()).bound.tolist() == [0.25]
