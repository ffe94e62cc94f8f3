"""Far pixels, crowding, nesting, colour and the border do not cost `outlines` an object."""

import io

import numpy as np
import pytest
import skimage.data
import sureline as sl
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from sureline.scenes import Disc, Polygon, Scene, distances

COINS = skimage.data.coins()
Y, X = np.indices((120, 160))


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def radii(curves):
    return np.sort(np.sqrt(curves.area / np.pi))


def grid(count, pitch):
    return pitch * (0.7 + np.indices((count, count)).reshape(2, -1).T)


def noisy(image, sigma):
    return np.random.default_rng(0).normal(image, sigma).round()


def with_speck(image):
    image = image.astype(np.uint16)
    image[3:6, 3:6] = 1000
    return image


@pytest.mark.parametrize(
    "image",
    [with_speck(COINS), np.pad(COINS, 2, constant_values=255), np.pad(COINS, 200)],
    ids=["speck", "white margin", "black margin"],
)
def test_the_24_coins_whatever_else_is_in_view(image):
    found = sl.outlines(image)
    assert ((found.area > 1000) & (found.area < 3300) & (found.polarity > 0)).sum() == 24


@settings(max_examples=60)
@given(
    radius=st.floats(6, 20),
    is_square=st.booleans(),
    contrast=st.sampled_from([-60, 30, 100]),
    noise=st.sampled_from([0, 1, 2]),
    other=st.floats(-4, 4).map(lambda power: np.sign(power) * 10 ** (1 + abs(power))),
    margins=st.tuples(st.integers(0, 40), st.integers(0, 40)),
    fill=st.sampled_from([0, 100, 255, np.nan]),
)
def test_what_is_pasted_far_away_does_not_move_an_outline(
    radius, is_square, contrast, noise, other, margins, fill
):
    centre = np.array([64.3, 63.8])
    corners = centre + radius * np.array([(-1, -0.6), (0.6, -1), (1, 0.6), (-0.6, 1)])
    shape = (
        Polygon(corners, contrast=contrast)
        if is_square
        else Disc(centre, radius, contrast=contrast)
    )
    image = noisy(Scene((128, 256), [shape], background=100).clean, noise)
    (before,) = sl.outlines(image)
    image[50:70, 200:230] += other
    found = sl.outlines(np.pad(image, [(m, m) for m in margins[::-1]], constant_values=fill))
    gaps = [distances(curve.xy - margins, before.xy).max() for curve in found]
    assert min(gaps) < 0.05


def test_pale_colonies_are_found_far_from_a_pen_stroke():
    discs = [Disc(centre, 7, contrast=-20, blur=1.5) for centre in grid(6, 28)]
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 5, (250, 180)), 1)
    plate = np.round(Scene(grain.shape, discs, background=200).clean + grain)
    plate[230:236, 40:100] = 10
    assert (abs(radii(sl.outlines(plate)) - 7) < 0.5).sum() == 36


@pytest.mark.parametrize("kind", ["mask", "labels", "8-bit labels", "grey"])
def test_every_object_of_a_crowd_is_found(kind):
    mask = np.pad(np.hypot(X % 10 - 4.5, Y % 10 - 4.5) < 3, 2)
    labels = ndimage.label(mask)[0]
    grey = noisy(ndimage.gaussian_filter(200.0 * mask, 0.7), 2)
    images = {"mask": mask, "labels": labels, "8-bit labels": labels.astype(np.uint8), "grey": grey}
    assert sl.outlines(images[kind]).polarity.tolist() == [1] * 192


def test_a_busy_mask_comes_back_but_for_what_is_under_two_pixels_wide():
    mask = np.pad(ndimage.gaussian_filter(np.random.default_rng(3).normal(size=X.shape), 2) > 0, 4)
    wrong = (sl.outlines(mask).to_labels() > 0) != mask
    assert not ndimage.binary_erosion(wrong, np.ones((2, 2))).any()


def page(size):
    image = Image.new("L", (26 * size, 13 * size), 255)
    for line in range(8):
        place, words = (size, (1 + 1.3 * line) * size), "Pack my box with five dozen liquor jugs"
        ImageDraw.Draw(image).text(place, words, 0, ImageFont.load_default(size))
    return np.asarray(image)


@pytest.mark.parametrize("size", [10, 12, 14, 20])
def test_print_is_outlined_and_refine_does_not_spoil_it(size):
    image = page(size)
    before, after = (kind()(image).to_labels() > 0 for kind in (sl.SteepLines, sl.Outlines))
    assert after[image < 100].mean() > 0.9
    assert overlap(after, image < 160) > overlap(before, image < 160) - 0.02


def errors_across_narrow_gaps(kind):
    discs = [Disc(centre, 10, contrast=150) for centre in grid(5, 21.5)]
    return abs(radii(kind()(Scene((120, 120), discs, noise=3).render(0))) - 10)


def test_objects_a_narrow_gap_apart_stay_apart_and_keep_their_size():
    assert errors_across_narrow_gaps(sl.Outlines) == pytest.approx([0] * 25, abs=0.4)


def test_refine_does_not_widen_a_narrow_gap():
    before, after = map(errors_across_narrow_gaps, (sl.SteepLines, sl.Outlines))
    assert after.mean() < before.mean() + 0.02


@pytest.mark.parametrize("contrasts", [(50, 150), (100, 30), (-40, 120)])
def test_a_cell_and_its_nucleus_are_both_found(contrasts):
    discs = [
        Disc((80, 60), r, contrast=contrast)
        for r, contrast in zip((30, 15), contrasts, strict=True)
    ]
    found = sl.outlines(Scene(X.shape, discs, noise=2).render(0))
    assert radii(found) == pytest.approx([15, 30], abs=0.1)
    assert sorted(found.depth) == [0, 1]


def test_a_thin_ring_has_two_sides():
    discs = [
        Disc((80, 60), 40, contrast=200, blur=0.6),
        Disc((80, 60), 38.5, contrast=-200, blur=0.6),
    ]
    assert sorted(sl.outlines(Scene(X.shape, discs, noise=1).render(0)).hole_of >= 0) == [0, 1]


def test_bright_foci_do_not_hide_their_nucleus():
    rng = np.random.default_rng(0)
    mean = Scene(X.shape, [Disc((80, 60), 30, contrast=80, blur=1.5)], background=30).clean
    for place in 80 + 60j + 26 * np.sqrt(rng.random(30)) * np.exp(2j * np.pi * rng.random(30)):
        mean = mean + 500 * np.exp(-(abs(X + 1j * Y - place) ** 2) / 4.5)
    assert radii(sl.outlines(rng.poisson(mean)))[-1] == pytest.approx(30, abs=1)


@pytest.mark.parametrize(("angle", "blur"), [(0, 0), (0, 1), (0.3, 1), (0.8, 1), (0.3, 2)])
def test_the_squares_of_a_chessboard_stay_apart(angle, blur):
    y, x = np.indices((160, 160)) - 79.5
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    board = (u // 16 + v // 16) % 2 * (np.maximum(abs(u), abs(v)) < 48)
    found = sl.outlines(noisy(210 - 180 * ndimage.gaussian_filter(board, blur), 2 * blur))
    assert found.signed_area == pytest.approx([-256] * 18, abs=30)


@pytest.mark.parametrize("detector", [sl.Outlines(), sl.EdgelContours() >> sl.Refine()], ids=repr)
def test_hot_pixels_do_not_pull_a_curve(detector):
    image = Scene(X.shape, [Disc((80, 60), 30, contrast=300, blur=1.5)], 400, noise=20).render(0)
    image[[60, 31, 84, 20], [110, 80, 61, 20]] = 65535
    found = detector(image.astype(np.uint16))
    rim = found[int(found.length.argmax())].xy
    assert abs(np.hypot(*(rim - (80, 60)).T) - 30).max() < 0.3


def test_a_part_of_its_grounds_brightness_is_found_by_its_colour():
    share = Scene(
        X.shape, [Disc((80, 60), 40, contrast=1), Disc((80, 60), 15, contrast=-1)], background=0
    ).clean
    image = noisy(np.array([60, 131, 60]) + share[..., None] * [140, -71.3, 0], 2)
    found = sl.outlines(image)
    found = found[np.argsort(-found.area)]
    assert radii(found) == pytest.approx([15, 40], abs=0.05)
    assert (found.polarity.tolist(), found.hole_of.tolist()) == ([1, -1], [-1, 0])
    assert not len(sl.outlines(image @ [0.299, 0.587, 0.114]))


def test_each_band_gives_its_own_objects_and_a_shared_one_comes_once():
    shared = Disc((120, 60), 20, contrast=50)
    scenes = [
        [Disc((40, 60), 25, contrast=80), shared],
        [Disc((40, 60), 10, contrast=-80), shared],
        [],
    ]
    bands = [Scene(X.shape, discs, noise=2).render(k) * 10**k for k, discs in enumerate(scenes * 2)]
    found = sl.outlines(np.stack(bands[:5]), channel_axis=0)
    assert radii(found) == pytest.approx([10, 20, 25], abs=0.2)


@pytest.mark.parametrize(
    "mask",
    [
        np.hypot((X - 79.5) / 80, (Y - 59.5) / 60) < 1,
        (abs(Y - 60) < 10) | (abs(X - 80) < 10),
        np.hypot(X - 80, Y - 60) < 70,
        abs(Y - 20) < 12,
    ],
    ids=["oval", "cross", "disc", "band"],
)
@pytest.mark.parametrize("polarity", [1, -1])
def test_the_objects_side_of_a_cut_line_is_kept_up_to_the_frame(mask, polarity):
    found = sl.outlines(mask * polarity, close=True)
    assert (found.polarity.tolist(), found.truncated.tolist()) == ([polarity], [True])
    np.testing.assert_array_equal(found.to_labels() > 0, mask)
    assert found.area[0] == pytest.approx(mask.sum(), rel=0.002)


def test_a_cut_object_hides_its_own_fringe():
    scene = Scene(X.shape, [Disc((80, 20), 50, contrast=-110, blur=1)], background=128).clean
    image = noisy(scene + 0.7 * (scene - ndimage.gaussian_filter(scene, 1.5)), 1.5)
    assert (len(sl.outlines(image)), len(sl.outlines(image, close=True))) == (0, 1)


def test_the_ringing_of_a_mask_saved_as_jpeg_is_no_object():
    mask = (np.hypot(X - 45, Y - 60) < 35) | ((abs(X - 120) < 25) & (abs(Y - 57) < 40))
    Image.fromarray(mask * np.uint8(255)).save(file := io.BytesIO(), "JPEG")
    assert len(sl.outlines(np.asarray(Image.open(file)))) == 2


@pytest.mark.parametrize("side", [8, 11, 17])
def test_an_object_in_a_tiny_image_is_found(side):
    image = np.pad(np.ones((side - 2, side - 2)), 1)
    np.testing.assert_array_equal(sl.outlines(image).to_labels(), image)


def test_two_impulses_that_touch_at_a_corner_are_no_object():
    image = np.full((256, 256), 128, np.uint8)
    image[[100, 101, 30, 31], [100, 101, 201, 200]] = 0, 0, 255, 255
    assert not len(sl.outlines(image))
    noise = sl.testing.noises.salt_and_pepper(0.01, (512, 512))
    assert sl.testing.false_alarms(sl.Outlines(), noise, trials=8).mean <= 1


def test_a_mask_may_be_crowded_down_to_gaps_of_two_pixels():
    mask = np.pad(np.hypot(X % 6 - 2.5, Y % 6 - 2.5)[:, :120] < 1.7, 2)
    assert len(sl.outlines(mask)) == 400
