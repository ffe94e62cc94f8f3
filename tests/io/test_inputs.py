"""What users pass in as arrays, for every detector."""

import numpy as np
import pytest
import sureline as sl
from support.detectors import DETECTORS, assert_same, disc, photograph

every_detector = pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
# `Outlines` and `Particles` keep closed curves only, and a particle is convex and has no holes.
ANY_SHAPE = {name: detector for name, detector in DETECTORS.items() if name != "particles"}
every_tracer = pytest.mark.parametrize("detector", ANY_SHAPE.values(), ids=ANY_SHAPE)
every_open_detector = pytest.mark.parametrize("name", [x for x in ANY_SHAPE if x != "outlines"])


@every_detector
def test_the_dtype_and_the_memory_order_change_nothing(detector, tmp_path):
    image = photograph() // 2
    np.save(tmp_path / "image.npy", image)
    forms = [image.astype(code) for code in [*"bBhHiIqQefdg", ">u2", ">f8"]]
    forms += [
        np.asfortranarray(image),
        image.repeat(2, 0).repeat(3, 1)[::2, ::3],
        image[::-1, ::-1].copy()[::-1, ::-1],
        np.load(tmp_path / "image.npy", mmap_mode="r"),
        np.ma.MaskedArray(image),
        image.tolist(),
        image[..., None],
    ]
    expected = detector(image)
    assert len(expected)
    for form in forms:
        assert_same(detector(form), expected)
        np.testing.assert_array_equal(np.squeeze(form), image)


@every_detector
def test_a_boolean_image_is_its_zeros_and_ones(detector):
    assert_same(detector(disc() > 100), detector((disc() > 100).astype(float)))


@every_detector
@pytest.mark.parametrize(
    "change",
    [lambda u: u / 255, lambda u: np.float32(u / 255), lambda u: u * 257, lambda u: u + 1e6],
    ids=["unit", "float32 unit", "16 bits", "offset"],
)
def test_the_unit_changes_nothing(detector, change):
    image = photograph().astype(int)
    assert_same(detector(change(image)), detector(image), tolerance=1e-4)


@every_detector
def test_x_is_the_column(detector):
    (curve,) = detector(disc((40, 100), (70, 20), 12))
    np.testing.assert_allclose(curve.xy[1:].mean(axis=0), (70, 20), atol=0.3)
    np.testing.assert_allclose(curve.rc[1:].mean(axis=0), (20, 70), atol=0.3)


@every_detector
@pytest.mark.parametrize("polarity", [1, -1])
def test_the_area_is_positive_around_a_bright_region(detector, polarity):
    assert np.sign(detector(polarity * disc()).signed_area).tolist() == [polarity]


@every_open_detector
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("polarity", [1, -1])
def test_a_step_is_one_open_curve_traversed_once(name, turns, mirrored, polarity):
    def moved(array):
        return np.rot90(array[:, ::-1] if mirrored else array, turns)

    columns = np.indices((60, 80))[1]
    (curve,) = DETECTORS[name](moved(polarity * 100.0 * (columns > 30)))
    assert not curve.closed
    assert 56 <= curve.length <= 59.01
    # The original column is an affine function of the new coordinates.
    (origin, right), (below, _) = moved(columns)[:2, :2]
    np.testing.assert_allclose(
        curve.xy @ [right - origin, below - origin] + origin, 30.5, atol=0.05
    )


@every_tracer
@pytest.mark.parametrize("values", [(0, 1), (255, 0), (40, 47)])
def test_a_hard_edged_shape_has_one_outline_midway(detector, values):
    image = np.full((70, 90), values[0])
    image[15:55, 20:70] = values[1]
    (curve,) = detector(image)
    assert curve.closed
    beyond = (np.abs(curve.xy - (44.5, 34.5)) - (25, 20)).max(axis=1)
    assert abs(np.median(beyond)) < 0.02
    assert curve.area == pytest.approx(40 * 50, rel=0.01)


@pytest.mark.parametrize("find", [sl.outlines, sl.detect])
@pytest.mark.parametrize("pinch", [32, 35])
def test_a_shape_with_a_diagonal_pinch_is_found(find, pinch):
    image = np.zeros((70, 70), bool)
    image[10:pinch, 10:pinch] = image[pinch:60, pinch:60] = True
    assert find(image).length.sum() == pytest.approx(200, rel=0.1)


@every_tracer
def test_a_square_with_a_hole_is_a_polygon_with_a_hole(detector):
    image = np.zeros((90, 90), np.uint8)
    image[15:75, 15:75], image[35:55, 35:55] = 255, 0
    (polygon,) = detector(image).to_shapely()
    assert len(polygon.interiors) == 1
    assert polygon.area == pytest.approx(60**2 - 20**2, rel=0.01)


@every_open_detector
def test_every_kind_of_no_data_gives_the_same_arcs(name):
    detector, image, valid = DETECTORS[name], disc((90, 90), (45, 45), 30), np.ones((90, 90), bool)
    valid[:, 42:47] = False
    arcs = detector(image, mask=valid)
    assert arcs.closed.tolist() == [False, False]
    np.testing.assert_allclose(np.hypot(*(arcs.points - 45).T), 30, atol=0.5)
    assert (np.abs(arcs.points[:, 0] - 44) > 2).all()
    for filler in (np.nan, np.inf, -np.inf):
        assert_same(detector(np.where(valid, image, filler)), arcs)
    assert_same(detector(np.ma.MaskedArray(np.where(valid, image, 1e9), ~valid)), arcs)


@every_detector
def test_a_hot_pixel_hides_nothing(detector):
    image = np.random.default_rng(0).normal(8 * disc((128, 128), (64, 64), 20), 20).astype("u2")
    image[5, 100] = 65535
    assert np.isclose(detector(image).area, np.pi * 20**2, rtol=0.05).sum() == 1


@every_detector
def test_objects_that_cover_a_thousandth_of_a_float_image_are_found(detector):
    image = np.random.default_rng(0).normal(disc((560, 560), (400, 100), 10), 3) / 1e4
    assert np.isclose(detector(image).area, np.pi * 10**2, rtol=0.15).sum() == 1


@every_detector
@pytest.mark.parametrize(
    "image",
    [
        np.full((30, 30), 7),
        np.full((30, 30), np.nan),
        np.zeros((30, 30, 3)),
        np.ones((1, 1)),
        np.arange(50)[None],
        np.arange(50)[:, None],
        np.eye(2),
        np.eye(3) * 1e308 - 1e307,
        np.eye(3) * 5e-324,
    ],
    ids=lambda image: f"{image.shape} {image.flat[0]}",
)
def test_an_image_with_nothing_in_it_gives_no_curves(detector, image):
    assert len(detector(image)) == 0


@pytest.mark.parametrize("call", [*DETECTORS.values(), sl.level_lines], ids=[*DETECTORS, "lines"])
@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros((0, 5)), {}, "empty"),
        (np.eye(5, dtype=complex), {}, "real numbers.*complex"),
        (np.eye(5, dtype=object), {}, "real numbers.*object"),
        (None, {}, "not NoneType"),
        (np.zeros(5), {}, r"shape \(H, W\)"),
        (np.zeros((3, 10, 11)), {}, "one by one.*channel_axis"),
        (np.eye(5), {"mask": np.ones((5, 6), bool)}, r"mask.*\(5, 5\)"),
        (np.eye(5), {"mask": np.eye(5)}, "mask must be boolean"),
        (np.eye(5), {"channel_axis": 0}, "drop channel_axis"),
        (np.broadcast_to(np.uint8(0), (80_000, 50_000)), {}, "past the limit of.*crop it"),
    ],
)
def test_bad_input_is_named(call, image, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(image, **options)


@every_detector
@pytest.mark.parametrize("eps", [0, -1, np.nan, np.inf, "1"])
def test_a_bad_bound_is_named(detector, eps):
    with pytest.raises((TypeError, ValueError), match="eps must be"):
        detector.with_eps(eps)


@every_detector
def test_channels_may_come_first(detector):
    image = disc()[..., None] * [1, 0.5, 0.25]
    assert_same(detector(np.moveaxis(image, 2, 0), channel_axis=0), detector(image))


def test_level_lines_that_cannot_fit_in_memory_are_refused():
    board = np.indices((2000, 2000)).sum(axis=0) % 2
    with pytest.raises(ValueError, match="fewer levels"):
        sl.level_lines(board, np.linspace(0.1, 0.9, 20_000))


def spiral(size):
    y, x = np.indices((size, size)) - size / 2
    return np.sin(np.hypot(x, y) / 2 + np.arctan2(y, x)) > 0


def rings(size):
    return np.abs(np.indices((size, size)) - (size - 1) / 2).max(axis=0).astype(int) % 2


def checkerboard(size):
    return np.indices((size, size)).sum(axis=0) % 2


@every_detector
@pytest.mark.parametrize("pattern", [spiral, rings, checkerboard])
def test_patterns_that_fill_the_image_give_curves_within_it(detector, pattern):
    points = detector(pattern(400)).points
    assert ((points >= -0.5) & (points <= 399.5)).all()


def test_thousands_of_nested_rings_make_one_chain():
    cone = np.hypot(*np.indices((101, 101)) - 50.0)
    lines = sl.level_lines(cone, np.linspace(1, 49, 20_000))
    np.testing.assert_array_equal(lines.parent, np.arange(20_000) - 1)
    assert len(sl.MeaningfulBoundaries(levels=lines.level, eps=1e5)(cone)) == 1
