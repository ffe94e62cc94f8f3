"""`Refine`: its accuracy on known shapes, and its safety on everything else."""

import numpy as np
import pytest
import shapely
import sureline as sl
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data
from support.curves import from_lines, tangles
from sureline.scenes import Disc, Line, Polygon, Scene

CENTRE = np.array([63.3, 64.6])
FAMILIES = [sl.MeaningfulBoundaries(), sl.EdgelContours()]
REFINE = sl.Refine()
MOST_MISSED = {8: 3, 12: 6, 16: 6, 24: 9}
"""Of so many frames at σ = 20, the most that level lines miss for any of the shapes below."""
families = pytest.mark.parametrize("detector", FAMILIES, ids=["lines", "edgels"])


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def frames(contour, noise, count=8):
    scene = Scene((128, 128), [contour], background=80, noise=noise)
    return [scene.render(seed).round() for seed in range(count if noise else 1)]


def longest(detector, image):
    curves = detector(image)
    return curves[[curves.length.argmax()]]


def detected(detector, images, noise):
    """The longest curve of each image, before and after `Refine`.

    Frames in which nothing is found are counted. None is allowed, except that level lines miss
    about a third at σ = 20, which `test_no_frame_is_missed_in_heavy_noise` holds against them.
    """
    found = [(longest(detector, u), u) for u in images if len(detector(u))]
    is_hard = noise == 20 and isinstance(detector, sl.MeaningfulBoundaries)
    assert len(images) - len(found) <= (MOST_MISSED[len(images)] if is_hard else 0)
    return [(curves, REFINE(curves, image)) for curves, image in found]


def radii(curves):
    return np.hypot(*(curves.points - CENTRE).T)


def polar(radius, angles):
    return CENTRE + np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def circle(radius, count=200):
    return from_lines([polar(radius, np.arange(count + 1) % count * (2 * np.pi / count))])


def square(angle):
    return polar(42, angle + np.pi / 4 + np.arange(4) * np.pi / 2)


def gear(teeth, height):
    angles = np.linspace(0, 2 * np.pi, 24 * teeth, endpoint=False)
    return polar(40 + height * np.sin(teeth * angles), angles)


def gaps(curves, corners):
    return shapely.distance(shapely.points(curves.points), shapely.LinearRing(corners))


@families
@pytest.mark.parametrize(("noise", "limit"), [(0, 0.003), (5, 0.020), (20, 0.075)])
def test_a_disc_is_found_to_its_aim(detector, noise, limit):
    images = frames(Disc(CENTRE, 40, blur=0.8), noise)
    found = [after for _, after in detected(detector, images, noise)]
    assert rms(np.concatenate([radii(curves) - 40 for curves in found])) < limit
    assert np.mean([curves.blur.mean() for curves in found]) == pytest.approx(0.8, rel=0.07)
    assert np.mean([curves.contrast.mean() for curves in found]) == pytest.approx(100, rel=0.03)


@families
@pytest.mark.parametrize(("radius", "blur"), [(8, 2), (4, 1), (20, 4)])
def test_blur_does_not_shrink_a_small_disc(detector, radius, blur):
    (image,) = frames(Disc(CENTRE, radius, blur=blur), 0)
    assert radii(longest(detector >> REFINE, image)).mean() == pytest.approx(radius, abs=0.03)


@families
@pytest.mark.parametrize("noise", [0, 5, 20])
@pytest.mark.parametrize("corners", [square(0), square(0.3), gear(24, 2), gear(40, 1)])
def test_a_square_or_a_gear_is_no_worse(detector, noise, corners):
    pairs = detected(detector, frames(Polygon(corners, blur=0.8), noise, 24), noise)
    before, after = np.concatenate([[gaps(c, corners) for c in pair] for pair in pairs], axis=1)
    assert rms(after) <= rms(before)


@families
@pytest.mark.parametrize("blur", [0.8, 2])
def test_a_sharp_corner_is_restored_and_a_round_one_is_not(detector, blur):
    (image,) = frames(Polygon(square(0.3), blur=blur), 0)
    outline = shapely.LineString(longest(detector >> REFINE, image).points)
    assert shapely.distance(shapely.points(square(0.3)), outline).max() < 0.03
    rounded = shapely.Polygon(square(0.3)).buffer(3 * blur).exterior.coords[:-1]
    (image,) = frames(Polygon(rounded, blur=blur), 0)
    assert gaps(longest(detector >> REFINE, image), rounded).max() < 0.2 * blur


@pytest.mark.parametrize("noise", [2, 5, 20])
@pytest.mark.parametrize("corners", [circle(40, 999).points[:-1], square(0.3), gear(5, 5)])
def test_standard_errors_match_the_observed_ones(noise, corners):
    images = frames(Polygon(corners, blur=0.8), noise, 16)
    found = [after for _, after in detected(FAMILIES[0], images, noise)]
    errors = np.concatenate([curves.position_error for curves in found])
    observed = np.concatenate([gaps(curves, corners) for curves in found])
    assert np.isnan(errors).mean() < 0.05
    assert 1 / 1.5 < rms(observed[errors > 0]) / rms(errors[errors > 0]) < 1.5


def test_a_boundary_between_colours_of_one_brightness_is_refined():
    share = Scene((128, 128), [Disc(CENTRE, 40, contrast=1)], background=0).clean
    image = 120 + share[..., None] * [58.7, -29.9, 0]
    refined = REFINE(circle(40.7), image)
    assert np.abs(radii(refined) - 40).max() < 0.005
    assert refined.contrast == pytest.approx(rms([58.7, 29.9, 0]), rel=0.01)


def test_units_channels_polarity_and_direction_do_not_matter():
    (image,) = frames(Disc(CENTRE, 40), 5, 1)
    expected = REFINE(circle(40.4), image)
    others = [image.astype(np.uint8), image * 1e-200, image + 1e9, -image, np.dstack([image] * 3)]
    for other in [*others, (257 * image).astype(np.uint16)]:
        np.testing.assert_allclose(REFINE(circle(40.4), other).points, expected.points, atol=1e-3)
    np.testing.assert_array_equal(REFINE(circle(40.4), others[0]).points, expected.points)
    np.testing.assert_allclose(
        REFINE(circle(40.4), image / 255).contrast * 255, expected.contrast, 1e-3
    )
    backwards = REFINE(from_lines([circle(40.4).points[::-1]]), image)
    np.testing.assert_allclose(radii(backwards)[::-1], radii(expected), atol=0.02)


@pytest.mark.parametrize("contrast", [-100, 100])
@pytest.mark.parametrize("gap", [4, 6])
def test_a_neighbouring_edge_does_not_draw_the_curve(contrast, gap):
    discs = [Disc(CENTRE, 40, blur=0.8), Disc(CENTRE, 40 - gap, contrast=contrast, blur=0.8)]
    refined = REFINE(circle(40.4), Scene((128, 128), discs).clean)
    assert np.abs(radii(refined) - 40).max() < 0.05


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_thin_line_reads_truer_than_at_half_its_height(width):
    discs = [Disc(CENTRE, 40, blur=0.6), Disc(CENTRE, 40 - width, contrast=-100, blur=0.6)]
    image = Scene((128, 128), discs).clean
    sides = sl.level_lines(image, [(image.min() + image.max()) / 2])
    for side in range(2):
        truth = 40 - width * side
        before, after = (radii(c[[side]]) - truth for c in (sides, REFINE(sides, image)))
        assert rms(after) < (0.6 * rms(before) if width < 2 else 0.02)


@families
@pytest.mark.parametrize("seed", range(4))
def test_an_edge_is_followed_to_the_border(detector, seed):
    image = frames(Line(CENTRE, 0.4), 5)[seed]
    curves = longest(detector, image)
    refined = REFINE(curves, image)
    assert np.abs((refined.points - CENTRE) @ [-np.sin(0.4), np.cos(0.4)]).max() < 0.1
    assert ((refined.points >= 0) & (refined.points <= 127)).all()
    on_border = curves.points % 127 == 0
    np.testing.assert_array_equal(refined.points[on_border], curves.points[on_border])


@pytest.mark.parametrize("first", [0, 20, 130])
@pytest.mark.parametrize("masked", [False, True])
def test_a_stretch_along_the_border_or_no_data_stays_put(first, masked):
    (image,) = frames(Disc(CENTRE, 40), 0)
    image = np.where(np.arange(128) > 90, np.nan, image) if masked else image[:, :91]
    ring = np.roll(np.minimum(circle(40.5).points[:-1], [90, 127]), first, axis=0)
    curves = from_lines([[*ring, ring[0]]], truncated=[True])
    refined, is_cut = REFINE(curves, image), curves.points[:, 0] == 90
    np.testing.assert_array_equal(refined.points[is_cut], curves.points[is_cut])
    np.testing.assert_array_equal(refined.points[0], refined.points[-1])
    assert np.abs(radii(refined)[refined.points[:, 0] < 86] - 40).max() < 0.02
    assert refined.truncated.all()


def test_values_under_a_mask_change_nothing():
    (image,) = frames(Disc(CENTRE, 40), 5, 1)
    valid = np.abs(np.subtract(*np.indices(image.shape)) - 30) > 3
    detector = FAMILIES[0] >> REFINE
    expected = detector(np.where(valid, image, np.inf))
    np.testing.assert_equal(detector(image, mask=valid)._columns(), expected._columns())
    assert np.abs(radii(expected) - 40).mean() < 0.04


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("smoothing", [0.5, 1.5, 5])
def test_no_pixel_of_a_binary_image_changes_side(seed, smoothing):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 90)), smoothing)
    shape = np.pad(field > 0, 2)
    np.testing.assert_array_equal(REFINE(sl.level_lines(shape), shape).to_labels() > 0, shape)


def test_a_staircase_is_straightened_and_a_rectangle_is_kept():
    y, x = np.indices((128, 128))
    disc = np.hypot(x - CENTRE[0], y - CENTRE[1]) < 40
    refined = REFINE(sl.level_lines(disc), disc)
    assert refined.length[0] == pytest.approx(80 * np.pi, rel=0.004)
    assert rms(radii(refined) - 40) < 0.08
    box = np.pad(np.ones((30, 50), bool), 9)
    outline = sl.level_lines(box)
    np.testing.assert_allclose(REFINE(outline, box).points, outline.points, atol=0.01)


@families
@pytest.mark.parametrize("load", [data.coins, data.chelsea])
def test_on_a_photograph_only_the_points_move_and_not_far(detector, load):
    curves, refined = detector(load()), (detector >> REFINE)(load())
    for name in ("offsets", "closed", "source", "parent", "level", "log10_nfa", "polarity"):
        np.testing.assert_array_equal(getattr(refined, name), getattr(curves, name))
    moves = np.hypot(*(refined.points - curves.points).T)
    assert np.quantile(moves, 0.95) < 2
    assert refined.length.sum() < 1.02 * curves.length.sum()
    assert (refined.position_error > 0).mean() > 0.4
    assert np.isnan(refined.blur).sum() <= np.isnan(curves.blur).sum()


@settings(max_examples=300)
@given(tangles(), st.sampled_from([0.3, 1, 4, 1e300]), st.integers(0, 99))
def test_any_curves_on_any_image_stay_valid(curves, zoom, seed):
    rng = np.random.default_rng(seed)
    image = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, 33, 2)), seed % 3)
    image = [image, image > 0, np.where(image > image.min(), image, np.nan)][seed // 3 % 3]
    refined = REFINE(sl.Curves(curves.points * zoom, curves.offsets), image)
    sl.Curves(**refined._columns())
    assert not (refined.position_error <= 0).any()


def failing(*values, reason):
    mark = pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)
    return pytest.param(*values, marks=mark)


@pytest.mark.parametrize(
    "family", [failing(0, reason="one weak gradient on a level line spoils its whole test"), 1]
)
def test_no_frame_is_missed_in_heavy_noise(family):
    assert all(len(FAMILIES[family](u)) for u in frames(Disc(CENTRE, 40, blur=0.8), 20, 24))


@pytest.mark.parametrize("family", [0, 1])
@pytest.mark.parametrize(("noise", "kept"), [(5, 0.6), (20, 0.15)])
def test_fine_teeth_survive_noise(family, noise, kept):
    """Blur leaves 0.73 of their height, and a plain circle would leave none."""
    pairs = detected(FAMILIES[family], frames(Polygon(gear(40, 1), blur=0.8), noise, 12), noise)
    points = np.concatenate([after.points for _, after in pairs]) - CENTRE
    wave = np.sin(40 * np.arctan2(*points.T[::-1]))
    assert 2 * np.mean(wave * (np.hypot(*points.T) - 40)) > kept


def bar(width, angle, noise):
    """The image, and a function that gives the width of some curves' points."""
    way = np.exp(1j * angle)
    ends = CENTRE @ [1, 1j] + way * (
        np.array([-50, 50, 50, -50]) + 0.5j * width * np.array([-1, -1, 1, 1])
    )
    shape = Polygon(np.c_[ends.real, ends.imag], contrast=100 if angle < 1 else -100)

    def sides(curves):
        places = (curves.points - CENTRE) @ [1, 1j] / way
        along = abs(places.real) < 40
        return 2 * abs(places.imag[along]).mean(), rms(curves.position_error[along])

    return Scene((128, 128), [shape], 120, noise).render(0).round(), sides


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("angle", [0, 0.5, 1.2])
@pytest.mark.parametrize("width", [1, 2, 3, 4, 5])
def test_a_bar_is_read_to_a_tenth_or_its_error_admits_the_bias(width, angle, noise):
    image, sides = bar(width, angle, noise)
    read, error = sides((sl.EdgelContours() >> REFINE)(image))
    if width >= 3:
        assert read == pytest.approx(width, abs=0.1)
        assert error < 0.05
    else:
        assert abs(read - width) / 2 < 1.5 * error


@pytest.mark.parametrize("is_dark", [False, True])
@pytest.mark.parametrize(
    ("blur", "contrast", "noise"),
    [(1, 215, 0), (1, 300, 2), (1, 600, 0), (1.5, 400, 2), (2, 600, 0)],
)
def test_clipped_pixels_are_bounds(blur, contrast, noise, is_dark):
    disc = Disc(CENTRE, 30, contrast=contrast, blur=blur)
    image = Scene((128, 128), [disc], 40, noise).render(0).round().clip(0, 255)
    found = sl.outlines(255 - image if is_dark else image)
    assert 2 * radii(found).mean() == pytest.approx(60, abs=0.1)
    assert found.contrast.mean() == pytest.approx(contrast, rel=0.15)


def test_a_search_finds_the_edge_that_a_drawn_shape_misses():
    centre = np.add(CENTRE, (5, -3))
    (image,) = frames(Disc(centre, 37), 5, 1)
    assert np.hypot(*(REFINE(circle(42), image).points - centre).T).max() > 45
    for nominal in circle(42), circle(42, 16):
        found = sl.Refine(search=12)(nominal, image)
        assert len(found.points) == len(nominal.points)
        assert np.hypot(*(found.points - centre).T) == pytest.approx(37, abs=0.06)
        assert found.fit("circle").radius_error < 0.02
    near = sl.Refine(search=4)(circle(42), image)
    is_moved = (near.points != circle(42).points).any(axis=1)
    assert 0.2 < is_moved.mean() < 0.6
    assert np.hypot(*(near.points - circle(42).points).T).max() <= 4
    np.testing.assert_array_equal(is_moved, near.position_error > 0)


def test_two_drawn_points_are_a_caliper():
    (image,) = frames(Line(CENTRE, 0.1), 5, 1)
    found = sl.Refine(search=10)(from_lines([[(20, 55), (110, 75)]]), image)
    assert abs((found.points - CENTRE) @ [-np.sin(0.1), np.cos(0.1)]).max() < 0.06


@pytest.mark.parametrize("search", [0, -1, np.nan, 1e4, "far"])
def test_a_bad_search_is_refused(search):
    with pytest.raises((ValueError, TypeError), match="search"):
        sl.Refine(search=search)


@pytest.mark.parametrize("contrast", [-60, 100])
def test_closing_a_refined_line_keeps_its_points_and_estimates(contrast):
    (image,) = frames(Disc((5.2, 64.6), 40, contrast=contrast), 3, 1)
    refined = REFINE(sl.level_lines(image, [80.5 + contrast / 2]), image)
    closed, count = sl.Close()(refined, image), len(refined.points)
    assert closed.closed.tolist() == [True]
    np.testing.assert_array_equal(
        closed.points[[*range(count), -1]], refined.points[[*range(count), 0]]
    )
    np.testing.assert_array_equal(closed.blur[:count], refined.blur)
    assert np.nanmean(closed.blur) == pytest.approx(1, rel=0.1)
