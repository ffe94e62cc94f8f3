import numpy as np
import pytest
from scipy import ndimage, special
from sureline.scenes import Disc, Line, Polygon, Scene, directed_hausdorff, distances


def test_a_line_is_equation_2():
    image = Scene((5, 21), [Line((10.3, 0), -np.pi / 2, contrast=80, blur=1.5)], 20).clean
    assert np.allclose(image, 20 + 80 * special.ndtr((np.arange(21) - 10.3) / 1.5), atol=1e-4)


def test_a_shape_is_its_indicator_blurred():
    y, x = (np.indices((400, 400)) - 4.5) / 10
    fine = ndimage.gaussian_filter(1.0 * (np.hypot(x - 20, y - 18) < 9), 15)
    image = Scene((40, 40), [Disc((20, 18), 9, contrast=1, blur=1.5)], 0).clean
    assert np.allclose(image, fine.reshape(40, 10, 40, 10)[:, 4:6, :, 4:6].mean((1, 3)), atol=5e-3)


@pytest.mark.parametrize("order", [1, -1])
def test_true_curves_keep_the_bright_side_on_one_hand(order):
    corners = [(5, 5), (25, 5), (25, 15), (5, 15)][::order]
    scene = Scene((50, 40), [Polygon(corners), Disc((20, 35), 8, contrast=-10)])
    assert scene.curves().signed_area == pytest.approx([200, -64 * np.pi], rel=1e-3)
    assert (scene.clean - 50).sum() == pytest.approx(100 * 200 - 640 * np.pi, rel=1e-3)


def test_the_border_cuts_a_true_curve_into_pieces_of_one_source():
    curves = Scene((10, 40), [Disc((20, 5), 12), Disc((99, 99), 2)]).curves()
    assert (curves.source.tolist(), curves.closed.any()) == ([0, 0], False)


def test_noise_is_seeded():
    scene = Scene((100, 100), [], noise=3)
    assert np.array_equal(scene.render(1), scene.render(1))
    assert scene.render(2).std() == pytest.approx(3, rel=0.03)


def test_the_hausdorff_distance_is_directed_and_counts_more_than_vertices():
    chord, roof = [(0, 0), (8, 0)], [(0, 0), (4, 3), (8, 0)]
    assert directed_hausdorff(roof, chord) == pytest.approx(3)
    assert directed_hausdorff(chord, roof) == pytest.approx(2.4, abs=1e-3)
    assert distances([(3, 4)], [(0, 0)]).tolist() == [5]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Disc((0, 0), -1), "radius"),
        (lambda: Line((0, np.nan), 0), "point"),
        (lambda: Line((0, 0), 0, blur=0), "blur"),
        (lambda: Polygon([(0, 0), (1, 1)]), "corners"),
        (lambda: Scene((0, 5), []), "shape"),
        (lambda: Scene((5, 5), [], noise=-1), "noise"),
        (lambda: directed_hausdorff([], [(0, 0)]), "source"),
    ],
)
def test_bad_parameters_are_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
