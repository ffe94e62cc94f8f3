"""What `detect` keeps, and what it drops."""

import pickle

import numpy as np
import pytest
import sureline as sl
from PIL import Image, ImageDraw
from scipy import ndimage, special
from scipy.spatial import KDTree
from skimage import data, draw
from sureline.scenes import Disc, Polygon, Scene, distances


def test_detect_is_a_composition_of_public_parts():
    image = data.coffee()[:200, :300]
    parts = sl.EdgelContours() >> sl.Salient()
    assert sl.Contours().parts == parts
    assert np.array_equal(sl.detect(image).points, parts(image).points)
    assert pickle.loads(pickle.dumps(sl.Contours(0.1))) == sl.Contours().with_eps(0.1)
    assert sl.Contours(1e-20).parts == sl.EdgelContours(eps=1e-20) >> sl.Salient()
    assert len(sl.detect(image, eps=1e-20)) < len(sl.detect(image))


def disc_on_gravel():
    disc = Scene((256, 256), [Disc((128, 128), 60, contrast=1)], 0)
    return disc, data.gravel()[:256, :256] * 0.5 * (1 - disc.clean) + 220 * disc.clean


@pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="in grey, half as much gravel is kept as outline"
)
def test_little_texture_is_left_beside_an_object():
    salient = sl.detect(disc_on_gravel()[1])
    assert salient.length.sum() < 1.5 * salient[0].length


def test_texture_goes_and_the_object_on_it_stays():
    disc, image = disc_on_gravel()
    every, salient = sl.EdgelContours(noise="independent")(image), sl.detect(image)
    assert distances(disc.curves().points, salient[0].xy).max() < 1.5
    assert every.length.sum() > 10 * salient[0].length
    assert salient[1:].length.sum() < 0.1 * (every.length.sum() - salient[0].length)


def test_pieces_keep_their_source_and_its_nfa():
    image = data.camera()
    whole = sl.EdgelContours()(image)
    pieces = sl.Salient()(whole, image)
    assert len(np.unique(pieces.source)) < len(pieces)
    for piece in pieces:
        origin = whole[piece.source]
        assert piece.log10_nfa == origin.log10_nfa
        assert distances(piece.xy, origin.xy).max() < 1e-9


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("company", [[], [Disc((140, 140), 35, contrast=190)]])
def test_a_faint_clean_disc_is_found_even_beside_a_strong_one(company, noise):
    scene = Scene((200, 200), [Disc((55, 55), 35, contrast=4), *company], noise=noise)
    curves = sl.detect(np.round(scene.render(0)))
    assert curves.area == pytest.approx([np.pi * 35**2] * (1 + len(company)), rel=0.01)


@pytest.mark.parametrize("noise", [0, 4])
@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("rise", [0, 17, 60])
def test_a_thin_line_is_found(rise, width, noise):
    corners = [(10, 20), (110, 20 + rise), (110, 20 + rise + width), (10, 20 + width)]
    scene = Scene((100, 120), [Polygon(corners, contrast=-100, blur=0.5)], 200, noise)
    curves = sl.detect(scene.render(0))
    gaps = np.min([distances(scene.curves().points, curve.xy) for curve in curves], axis=0)
    assert np.quantile(gaps, 0.95) < 0.8
    assert gaps.max() < 2.5


@pytest.mark.parametrize("radius", [2.5, 3, 5])
def test_small_objects_are_found(radius):
    centres = [(15 + 22.3 * (k % 5), 15 + 22.2 * (k // 5)) for k in range(25)]
    scene = Scene((125, 125), [Disc(centre, radius, blur=0.7) for centre in centres], noise=2)
    curves = sl.detect(scene.render(0))
    assert curves.closed.tolist() == [True] * 25
    assert np.sqrt(curves.area / np.pi) == pytest.approx(radius, abs=0.3)


@pytest.mark.parametrize("side", [6, 20])
def test_a_binary_shape_with_a_diagonal_pinch_is_found(side):
    image = np.pad(np.kron(np.eye(2, dtype=bool), np.ones((side, side), bool)), 12)
    curves = sl.detect(image)
    assert curves.closed.all()
    assert curves.area.sum() == pytest.approx(2 * side**2, abs=8)


def test_print_and_patterns_are_not_mistaken_for_texture():
    page = Image.new("L", (330, 150), 240)
    for line in range(6):
        words = "The quick brown fox jumps over the lazy dog"
        ImageDraw.Draw(page).text((4, 4 + 23 * line), words, fill=20, font_size=18)
    y, x = np.indices((150, 150))
    stripes = ndimage.gaussian_filter(200.0 * ((x + y / 3) // 6 % 2), 0.6)
    squares, diamonds = (x // 8 + y // 8) % 2, ((x + y) // 9 + (x - y) // 9) % 2
    # A pure wave has no plateau, so it looks like correlated noise.
    cases = [(image, "auto") for image in (np.asarray(page), stripes, squares, diamonds)]
    for image, noise in [*cases, (np.sin(x / 6 + y / 9), "independent")]:
        every = sl.EdgelContours(noise=noise)(image).length.sum()
        assert sl.detect(image, noise=noise).length.sum() > 0.95 * every
        assert every > 0.9 * sl.EdgelContours(noise="independent")(image).length.sum()


def test_the_step_takes_level_lines_and_any_curves_of_a_user():
    image = data.coins()
    lines = (sl.MeaningfulBoundaries() >> sl.Salient())(image)
    assert (lines.area > 900).sum() >= 20
    assert np.isfinite(lines.level).all()
    odd = [(5, 5), (7, 7), (7, 7), (-1e9, 3), (1e9, 9), (400, 400), (500, 500)]
    assert np.isfinite(sl.Salient()(sl.Curves(odd, [0, 1, 3, 5, 7]), image).salience).all()
    with pytest.raises(ValueError, match="image's pixels"):
        sl.Salient()(sl.Curves([(0, 0), (1e300, 0)], [0, 2]), image)


@pytest.mark.parametrize("noise", [0, 5])
@pytest.mark.parametrize("degrees", range(0, 180, 15))
def test_a_jagged_line_one_pixel_wide_is_found(degrees, noise):
    reach = np.rint(30 * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]))
    line = draw.line(*(50 - reach).astype(int), *(50 + reach).astype(int))
    image = np.random.default_rng(0).normal(0, noise, (100, 100))
    image[line] += 100
    gaps = [distances(np.transpose(line[::-1]), curve.xy) for curve in sl.detect(image)]
    assert np.min(gaps, axis=0).max() < 1.5


@pytest.mark.parametrize("side", [3, 4, 5])
def test_specks_are_found_in_a_large_picture(side):
    image = np.random.default_rng(0).normal(0, 3, (400, 400))
    for corner in range(20, 380, 40):
        image[corner : corner + side, corner : corner + side] += 100
    assert sl.detect(image).closed.tolist() == [True] * 9


MISSES_ONE = pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="one dim nucleus does not come out closed"
)


@pytest.mark.parametrize("missed", [pytest.param(0, marks=MISSES_ONE), 1])
def test_dim_nuclei_are_found_among_bright_ones(missed):
    discs = [
        Disc((13 + 25 * (k % 6), 13 + 25 * (k // 6)), 6 + k % 4, contrast=50 + 3 * k, blur=2)
        for k in range(36)
    ]
    assert 36 - missed <= sl.detect(Scene((150, 150), discs, noise=8).render(0)).closed.sum() <= 36


def test_a_grey_photograph_keeps_about_as_much_as_in_colour():
    for image in data.astronaut(), data.coffee():
        kept = sl.detect(image.mean(axis=2)).length.sum() / sl.detect(image).length.sum()
        assert 0.85 < kept < 1.5


def test_ripples_that_fill_the_background_go():
    cell = data.cell()
    assert (
        sl.detect(cell).length.sum()
        < 0.1 * sl.EdgelContours(noise="independent")(cell).length.sum()
    )


def test_labels_one_apart_are_parted_but_the_steps_of_a_ramp_are_not():
    y, x = np.indices((120, 120))
    assert sl.detect(x // 30 + y // 30 * 4).length.sum() > 0.9 * 6 * 119
    assert not len(sl.detect((x + y) // 15))


def test_salience_is_no_test_against_noise():
    noise = np.random.default_rng(0).normal(size=(64, 64))
    lines = sl.level_lines(noise, [0])
    pieces = sl.Salient()(lines, noise)
    assert np.isnan(lines.salience).all()
    assert (pieces.salience > 0).sum() == len(pieces) > 0
    assert np.isnan(pieces.log10_nfa).all()


def test_the_threshold_only_cuts_the_ranking_short():
    image = data.camera()
    every, best = sl.detect(image), (sl.EdgelContours() >> sl.Salient(30))(image)
    assert 0 < len(best) < len(every)
    np.testing.assert_array_equal(best.points, every[every.salience > 30].points)
    np.testing.assert_array_equal(best.table()["salience"], every.salience[: len(best)])
    assert (sl.EdgelContours() >> sl.Salient(30)).with_eps(2).step == sl.Salient(30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"eps": 1}, "unexpected.*eps"),
        ({"threshold": np.nan}, "finite"),
        ({"threshold": "1"}, "number"),
    ],
)
def test_a_bad_threshold_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sl.Salient(**arguments)


def printed(size, blur, noise):
    """A paragraph, and the (x, y) of its ink."""
    page, words = Image.new("L", (300, 160), 235), "Pack my box with five dozen liquor jugs. " * 3
    for line in range(10):
        ImageDraw.Draw(page).text((4, 4 + 15 * line), words[3 * line :], fill=25, font_size=size)
    clean = ndimage.gaussian_filter(np.asarray(page, float), blur)
    image = np.random.default_rng(0).normal(clean, noise).round()
    return image, np.argwhere(np.asarray(page) < 130)[:, ::-1]


def share_near(points, curves, tolerance):
    return np.mean(KDTree(curves.points).query(points)[0] < tolerance)


@pytest.mark.parametrize(("blur", "noise"), [(0, 0), (0, 3), (0.6, 3), (0.6, 5)])
@pytest.mark.parametrize("sign", [1, -1])
def test_print_of_12_pixels_is_found(sign, blur, noise):
    image, ink = printed(12, blur, noise)
    assert share_near(ink, sl.detect(sign * image), 1.5) > 0.9


def test_small_print_is_found_once_beside_a_photograph_and_eps_is_a_threshold():
    page, ink = printed(12, 0.5, 3)
    image = data.camera().astype(float)
    image[330:490, 200:500] = page
    curves = sl.detect(image)
    assert share_near(ink + np.array([200, 330]), curves, 1.5) > 0.9
    every, surest = (sl.EdgelContours(eps=eps)(image) for eps in (1, 1e-8))
    np.testing.assert_array_equal(surest.points, every[every.log10_nfa < -8].points)
    letters = every[np.array([np.isnan(curve.blur).all() for curve in every])]
    assert letters.closed.all()
    assert 120 < np.median(letters.contrast) < 210
    others = every.points[np.isfinite(every.blur)]
    assert np.mean(KDTree(others).query(ink + np.array([200, 330]))[0] < 1.5) < 0.15


@pytest.mark.parametrize("blur", [7, 14, 20, 30])
def test_both_sides_of_a_very_soft_needle_are_found(blur):
    x = np.indices((300, 500))[1]
    clean = 180 - 150 * special.ndtr((100 - abs(x - 250.3)) / blur)
    curves = sl.detect(np.random.default_rng(0).normal(clean, 4))
    assert curves.length == pytest.approx([299, 299], abs=5)
    assert np.abs(np.abs(curves.points[:, 0] - 250.3) - 100).max() < 1
    assert np.median(curves.blur) == pytest.approx(blur, rel=0.1)


def test_the_rim_of_the_coffee_is_found():
    """Its far half is an ellipse, and the cup hides the rest."""
    angles = np.linspace(0.2, np.pi - 0.2, 200)
    rim = np.transpose([286 + 84 * np.cos(angles), 158 - 64 * np.sin(angles)])
    assert share_near(rim, sl.detect(data.coffee()), 4) > 0.9


def test_a_stroke_is_more_salient_as_part_of_a_closed_contour():
    y, x = np.indices((160, 160))
    ring = (np.maximum(abs(x - 80), abs(y - 80)) - 18) // 7 == 0
    bar = ring & (y < 63) & (abs(x - 80) < 18)
    top = sl.Curves([(x, 55.5) for x in range(72, 89)], [0, 17])
    ground = np.random.default_rng(0).normal(200 * (y > 140), 3)
    closed, alone = (sl.Salient()(top, 150 * shape + ground).salience for shape in (ring, bar))
    assert closed.sum() > 1.1 * alone.sum() > 0
