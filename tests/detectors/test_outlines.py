"""One closed outline for each object."""

import numpy as np
import pytest
import skimage.data
import sureline as sl
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sureline.scenes import Disc, Scene

Y, X = np.indices((225, 300))
LIGHTINGS = {
    "even": lambda u: u,
    "ramp": lambda u: u + 80 * X / 300,
    "vignette": lambda u: (u + 60) * (1 - ((X - 150) ** 2 + (Y - 112) ** 2) / 60_000),
    "dark objects": lambda u: 255 - u - 60 * Y / 225,
}


@pytest.mark.parametrize("axes", [(), (0,), (1,), (0, 1)])
@pytest.mark.parametrize("transposed", [False, True])
def test_the_24_coins(axes, transposed):
    coins = np.flip(skimage.data.coins(), axes)
    found = sl.outlines(coins.T if transposed else coins)
    outermost = found[(found.parent < 0) & (found.area > 15)]
    assert len(outermost) == 24
    assert len(found) <= 45
    assert (outermost.length**2 < 17 * outermost.area).all()
    assert found.closed.all()
    assert ((outermost.area > 1000) & (outermost.area < 3300)).all()


@pytest.mark.parametrize("lighting", LIGHTINGS)
@pytest.mark.parametrize("noise", [0, 4, 20])
@pytest.mark.parametrize("blur", [0.3, 1.5, 4])
def test_discs_are_counted_under_blur_noise_and_uneven_light(lighting, noise, blur):
    rng = np.random.default_rng(0)
    centres = 75 * (np.indices((4, 3)).reshape(2, -1).T + rng.uniform(0.45, 0.55, (12, 2)))
    radii, contrasts = rng.uniform(14, 26, 12), rng.uniform(70, 120, 12)
    discs = [
        Disc(centre, radius, contrast=contrast, blur=blur)
        for centre, radius, contrast in zip(centres, radii, contrasts, strict=True)
    ]
    image = rng.normal(LIGHTINGS[lighting](Scene(X.shape, discs).clean), noise).round()
    found = sl.outlines(image)
    nearest = [np.hypot(*(centres - curve.xy.mean(axis=0)).T).argmin() for curve in found]
    assert sorted(nearest) == list(range(12))
    np.testing.assert_allclose(np.sqrt(found.area / np.pi), radii[nearest], atol=0.3 + blur / 4)


def test_holes_and_inner_objects_have_their_parents():
    radius = np.hypot(X - 150, Y - 112)
    image = ndimage.gaussian_filter(
        np.digitize(radius, [15, 35, 60, 90]).choose([4, 2, 0, 2, 0]) * 50.0, 1
    )
    found = sl.outlines(np.random.default_rng(0).normal(image, 3))
    found = found[np.argsort(-found.area)]
    np.testing.assert_allclose(np.sqrt(found.area / np.pi), [90, 60, 35, 15], atol=0.5)
    assert found.parent.tolist() == [-1, 0, 1, 2]
    assert found.hole_of.tolist() == [-1, 0, -1, -1]


@given(st.integers(0, 2**32))
def test_the_outlines_of_a_binary_image_label_exactly_its_pixels(seed):
    rng, image = np.random.default_rng(seed), np.zeros((130, 130), bool)
    for top, left in [(5, 5), (5, 70), (70, 5), (70, 70)]:
        height, width = rng.integers(8, 55, 2)
        y, x = np.indices((height, width)) / [[[height - 1]], [[width - 1]]] * 2 - 1
        image[top:, left:][:height, :width] = np.linalg.norm([x, y], rng.choice([1, 2, 9]), 0) <= 1
    found = sl.outlines(image)
    assert len(found) == 4
    np.testing.assert_array_equal(found.to_labels() > 0, image)


def test_objects_cut_by_the_border_are_closed_on_request_and_flagged():
    discs = [Disc((0, 100), 40), Disc((150, 100), 30), Disc((299, 224), 50)]
    image = Scene(X.shape, discs, noise=3).render(0)
    assert sl.outlines(image).truncated.tolist() == [False]
    found = sl.outlines(image, close=True)
    found = found[np.argsort(found.area)]
    assert found.truncated.tolist() == [True, True, False]
    # The frame is half a pixel beyond the last centres.
    areas = [np.pi * 50**2 / 4 + 50, np.pi * 40**2 / 2 + 40, np.pi * 30**2]
    np.testing.assert_allclose(found.area, areas, rtol=0.005)


def test_objects_cut_by_no_data_are_closed_on_request_and_flagged():
    image = Scene(X.shape, [Disc((150, 100), 40)], noise=3).render(0)
    image[:, 148:153] = np.nan
    assert len(sl.outlines(image)) == 0
    halves = sl.outlines(image, close=True)
    assert halves.truncated.tolist() == [True, True]
    np.testing.assert_allclose(halves.area, np.pi * 40**2 / 2 - 2.5 * 80, rtol=0.005)


def test_a_faint_object_beside_a_strong_one_is_kept():
    discs = [Disc((80, 100), 25, contrast=200), Disc((200, 100), 25, contrast=16)]
    assert len(sl.outlines(Scene(X.shape, discs, noise=2).render(0).round())) == 2


def test_close_leaves_closed_curves_and_those_without_a_level_alone():
    image = Scene(X.shape, [Disc((0, 100), 40), Disc((150, 100), 30)]).clean
    lines = sl.level_lines(image, [100])
    assert sorted(sl.Close()(lines, image).truncated) == [False, True]
    assert sorted(sl.Close()(sl.Curves(lines.points, lines.offsets), image).closed) == [False, True]


@pytest.mark.parametrize(("radius", "blur"), [(5, 1), (8, 2), (15, 4)])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_small_blurred_object_is_outlined_at_its_edge_not_its_skirt(radius, blur, noise):
    image = Scene((128, 128), [Disc((64, 64), radius, blur=blur)], noise=noise).render(0).round()
    assert np.sqrt(sl.outlines(image).area / np.pi) == pytest.approx([radius], abs=0.1)


def test_a_dark_coin_does_not_lose_to_its_bright_relief():
    assert (sl.outlines(skimage.data.coins()[:150, 150:]).area > 1000).sum() == 6


def test_the_peaks_of_a_texture_are_not_objects():
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 60, X.shape), 1.5)
    found = sl.outlines(np.where(np.hypot(X - 150, Y - 112) < 50, 70, texture).round())
    assert len(found) <= 3
    assert found.area.max() == pytest.approx(np.pi * 50**2, rel=0.02)


def test_faint_shapes_beside_others_of_either_polarity_are_kept():
    assert len(sl.outlines(skimage.data.shepp_logan_phantom())) == 10
