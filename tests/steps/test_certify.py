"""`Certify` as users meet it. The proof's steps are checked exhaustively beside the Rust code."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import skimage.data
import sureline as sl
from hypothesis import given
from hypothesis import strategies as st
from support.curves import from_lines, tangles
from support.detectors import assert_same, photograph
from sureline.testing import assert_false_alarms, noises, strategies

SHAPE = (64, 64)
EDGE = [(6, 31.5), (58, 31.5)]
PUBLISHED = sl.MeaningfulBoundaries(sl.Contrast(published=True), select="all")


def step(contrast=3.0, seed=0):
    """Brighter below `EDGE`, in units of the noise."""
    image = np.random.default_rng(seed).normal(size=SHAPE)
    image[32:] += contrast
    return image


def circle(centre, radius):
    angles = np.arange(65) % 64 * np.pi / 32
    return centre + radius * np.c_[np.cos(angles), np.sin(angles)]


def kept(image, lines=(EDGE,), certify=None, **options):
    return (certify or sl.Certify())(from_lines(lines), image, **options).source.tolist()


def best_eps(image, line=EDGE, spacing=1, **options):
    """The least log₁₀ eps, to 0.01, that keeps the line: a measure of its best witness."""
    low, high = -300.0, 30.0
    while high - low > 0.01:
        middle = (low + high) / 2
        is_kept = kept(image, [line], sl.Certify(10**middle, spacing), **options)
        low, high = (low, middle) if is_kept else (middle, high)
    return high


def test_it_keeps_an_edge_either_way_round_and_nothing_beside_it():
    assert kept(step(), [[(6, 12), (58, 12)], EDGE, EDGE[::-1], circle((30, 50), 6)]) == [1, 2]


def test_kept_curves_are_unchanged():
    curves = from_lines([[(6, 12), (58, 12)], EDGE], log10_nfa=[-1, -2], shape=SHAPE)
    curves = curves.with_columns(name=["no", "yes"], weight=np.arange(4.0))
    found = sl.Certify()(curves, step())
    assert_same(found, curves[1:])
    assert (found.name.tolist(), found.weight.tolist()) == (["yes"], [2, 3])


@pytest.mark.parametrize(("radius", "contrast"), [(2, 5), (2, -5), (8, 2), (40, 0.6)])
def test_it_finds_specks_and_large_faint_discs(radius, contrast):
    disc = np.hypot(*np.indices((128, 128)) - 64) <= radius
    images = [
        np.random.default_rng(seed).normal(size=disc.shape) + contrast * disc for seed in range(20)
    ]
    assert sum(len(kept(image, [circle(64, radius)])) for image in images) >= 18


@pytest.mark.parametrize("noise", [noises.laplace(), noises.salt_and_pepper()])
def test_it_gives_a_bound_to_a_detector_that_has_none(noise):
    with pytest.raises(AssertionError, match="violated"):
        assert_false_alarms(PUBLISHED, noise, trials=30)
    assert assert_false_alarms(PUBLISHED >> sl.Certify(), noise, trials=30).mean <= 1


def test_spacing_gives_the_bound_on_correlated_noise():
    def blocks(rng):
        return np.kron(rng.normal(size=(32, 32)), np.ones((4, 4)))

    def level_lines(spacing):
        return lambda image: sl.Certify(spacing=spacing)(sl.level_lines(image, [-1, 0, 1]), image)

    with pytest.raises(AssertionError, match="violated"):
        assert_false_alarms(level_lines(1), blocks, trials=20, eps=1)
    assert assert_false_alarms(level_lines(4), blocks, trials=20, eps=1).mean <= 1


def test_spacing_is_the_same_test_on_fewer_pixels():
    large = np.random.default_rng(1).normal(size=(190, 192))
    large[::3, ::3] = step(1)
    assert best_eps(large, 3 * np.array(EDGE), spacing=3) == best_eps(step(1)) < -1


def test_copies_of_a_curve_are_kept_in_proportion_to_eps():
    least = best_eps(step(1))
    counts = [len(kept(step(1), [EDGE] * 2000, sl.Certify(10 ** (least + k)))) for k in (0, 2, 9)]
    assert 1 <= counts[0] < 10
    assert 100 <= counts[1] < 2000 == counts[2]


def test_the_unit_the_offset_and_extreme_pixels_change_nothing():
    image = (step(1) * 2 + 20).round().astype(np.uint8)
    expected = best_eps(image)
    wild = image.astype(np.float32)
    wild[0, 0], wild[-1, -1] = 1e37, -1e37
    for same in image * np.uint16(999), image + 1e12, image * 2.0**1017, image * 2.0**-900, wild:
        assert best_eps(same) == expected < -1


def test_a_grey_picture_stored_as_colour_pays_only_its_share():
    grey = step(1)
    assert best_eps(np.dstack([grey] * 3)) - best_eps(grey) == pytest.approx(np.log10(2), abs=0.02)


@pytest.mark.parametrize("colour", [(587, -299, 0), (-114, -114, 886)])
@pytest.mark.parametrize("sign", [1, -1])
def test_it_sees_colour_without_luminance(colour, sign):
    image = np.random.default_rng(2).normal(size=(*SHAPE, 3))
    image[32:] += sign * np.array(colour) / 100
    assert kept(image) == [0]
    assert kept(image @ [0.299, 0.587, 0.114]) == []


@pytest.mark.parametrize("channels", [2, 5])
def test_it_reads_every_band(channels):
    bands = [step(0, seed) for seed in range(1, channels)]
    assert kept(np.stack([*bands, -step()]), channel_axis=0) == [0]
    assert kept(np.stack([*bands, step(0)]), channel_axis=0) == []


def test_no_data_is_no_evidence():
    valid = np.ones(SHAPE, bool)
    valid[32:] = False
    assert kept(step(), mask=valid) == kept(np.where(valid, step(), np.nan)) == []
    valid = np.random.default_rng(3).random(SHAPE) > 0.2
    hidden = np.where(valid, step(), -1e30)
    assert best_eps(hidden, mask=valid) == best_eps(step(), mask=valid) < -1


def test_far_points_cost_nothing():
    across = [[(-far, 31.5), (far, 31.5)] for far in (100, 1e12)]
    outside = [[(-1e308, -1e308), (1e308, -9)], [(1.7e308, 5), (1.7e308, 6)], [(-1e19, 1e19)]]
    assert kept(step(), across + outside) == [0, 1]


@given(tangles(), strategies.images(max_side=9), st.sampled_from([1, 2, 2_000_000_000]))
def test_any_curves_on_any_image_are_judged(curves, image, spacing):
    curves = sl.Curves(curves.points, curves.offsets)
    # No tile of 81 cells has an e over 2⁸¹, and a witness that holds no cell has E = 1.
    assert not len(sl.Certify(1e-30, spacing)(curves, image))
    inside = ((curves.points >= 0) & (curves.points + 1 <= np.shape(image)[1::-1])).all(axis=1)
    if inside.all():
        assert len(sl.Certify(1e300, spacing)(curves, image)) == len(curves)


def test_it_takes_the_pipelines_eps_and_one_alone():
    image = photograph()
    found = PUBLISHED.with_eps(1e-9)(image)
    strict = sl.Certify(1e-9)(found, image)
    assert_same((PUBLISHED.with_eps(1e-9) >> sl.Certify())(image), strict)
    chained = PUBLISHED >> (sl.Certify(5) >> (lambda curves, image: curves))
    assert_same(chained.with_eps(1e-9)(image), strict)
    assert_same(sl.Certify()(found, image), sl.Certify(1)(found, image))
    assert 0 < len(strict) < len(sl.Certify()(found, image))


def test_a_pipeline_claims_no_tighter_bound_than_is_proved():
    loose = PUBLISHED >> sl.Certify(50, spacing=2)
    assert loose.eps == (loose >> sl.Simplify()).eps == sl.Pyramid(loose).eps == 50
    assert loose.with_eps(0.1) == PUBLISHED.with_eps(0.1) >> sl.Certify(0.1, spacing=2)
    assert loose.with_eps(0.1).eps == 0.1
    assert (PUBLISHED >> sl.Certify(0.01)).eps == (PUBLISHED >> sl.CleanUp(eps=50)).eps == 1
    assert pickle.loads(pickle.dumps(loose)) == loose


def test_a_detector_without_a_bound_is_told_to_get_one():
    class Unbounded(sl.Detector):
        def detect(self, image):
            return from_lines([EDGE])

    with pytest.raises(TypeError, match="needs a bound"):
        (Unbounded() >> sl.Certify())(step())
    assert len((Unbounded() >> sl.Certify(1))(step())) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("eps", 0),
        ("eps", np.inf),
        ("eps", "1"),
        ("spacing", 0),
        ("spacing", 1.5),
        ("spacing", 2**64),
    ],
)
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=f"{name} must be"):
        sl.Certify(**{name: value})


@pytest.mark.parametrize("name", ["camera", "chelsea"])
def test_it_keeps_nearly_all_of_a_photographs_contours(name):
    image = getattr(skimage.data, name)()
    found = sl.detect(image)
    assert sl.Certify()(found, image).length.sum() > 0.95 * found.length.sum()


def test_it_is_the_same_on_any_number_of_threads():
    script = (
        "import skimage.data, sureline as sl; image = skimage.data.coins()[:120, :160];"
        "print(sl.Certify()(sl.level_lines(image), image).source.tolist())"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"RAYON_NUM_THREADS": n}
        )
        for n in "15"
    }
    assert len(outputs) == 1
    assert outputs.pop().count(b",") > 500
