"""`segments`, `circles`, `ellipses` and `corners`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import shapely
import sureline as sl
from PIL import Image
from skimage import data
from support.command import refusal, run
from support.shapes import CENTRE, drawn, rim, rms
from sureline.testing import noises

every = pytest.mark.parametrize(
    "detector", [sl.Segments(), sl.Circles(), sl.Ellipses(), sl.Corners()], ids=repr
)


def parts():
    return drawn(
        rim(20, centre=np.array([30.2, 31.5])), rim(30, count=4, centre=np.array([88, 90]))
    )


def test_a_polygon_gives_its_sides_and_corners_and_no_circle():
    corners = rim(50, count=6, turn=0.2)
    image = drawn(corners)
    sides, tips = sl.segments(image), sl.corners(image)
    assert len(sides) == len(tips) == 6
    assert len(sl.circles(image)) == len(sl.ellipses(image)) == 0
    assert sides.length == pytest.approx([50] * 6, abs=3)
    assert sl.distance(sides, CENTRE).value == pytest.approx([50 * 0.75**0.5] * 6, abs=0.04)
    assert (np.sin(sides.orientation - np.arctan2(*(sides.start - CENTRE).T[::-1])) > 0).all()
    assert abs(tips.xy[:, None] - corners).max(axis=2).min(axis=1).max() < 0.1
    assert tips.degree.tolist() == [2] * 6
    assert np.cos(np.diff(tips.directions[:, :2])) == pytest.approx(-0.5, abs=0.01)


def test_a_disc_has_no_sides_or_corners():
    image = drawn(rim(40))
    assert (len(sl.segments(image)), len(sl.corners(image))) == (0, 0)
    for found in sl.circles(image), sl.ellipses(image):
        assert found.center == pytest.approx(CENTRE[None], abs=0.03)
        assert (found.polarity[0], found.coverage[0]) == (1, pytest.approx(1, abs=0.03))
    assert sl.circles(-image).polarity.tolist() == [-1]


def test_a_line_is_joined_across_a_cover():
    part = shapely.box(8.0, 60.3, 120, 110) | shapely.box(58, 30, 70, 70)
    found = sl.segments(drawn(part))
    (top,) = found[abs(found.start[:, 1] - 60.3) + abs(found.end[:, 1] - 60.3) < 0.1]
    assert top.length == pytest.approx(112, abs=3)
    assert 0.75 < top.coverage < 0.92


@pytest.mark.parametrize(
    ("radius", "covers"), [(12, 1), (12, 2), (25, 1), (25, 4), (50, 2), (50, 4)]
)
def test_a_circle_with_two_fifths_hidden_is_found(radius, covers):
    wedges = [
        shapely.Polygon([*rim(radius + 8, turn=turn, span=0.8 * np.pi / covers, count=40), CENTRE])
        for turn in 0.3 + np.arange(covers) * 2 * np.pi / covers
    ]
    found = sl.circles(drawn(shapely.union_all([shapely.Polygon(rim(radius)), *wedges]).buffer(0)))
    (circle,) = found[abs(found.radius - radius) < 2]
    assert circle.radius == pytest.approx(radius, abs=0.06)
    assert 0.45 < circle.coverage < 0.65


@pytest.mark.parametrize(("a", "b"), [(50, 20), (12, 7), (5, 3)])
@pytest.mark.parametrize("is_covered", [False, True])
def test_an_ellipse_is_found(a, b, is_covered):
    part = shapely.Polygon(rim(a, b, 0.5))
    if is_covered and a > 10:
        part |= shapely.LineString(rim(55, turn=2.2, count=2)).buffer(a / 6, cap_style="flat")
    found = sl.ellipses(drawn(part))
    assert found.semi_axes == pytest.approx(np.array([[a, b]]), abs=0.2 if a < 20 else 0.05)
    assert found.orientation == pytest.approx([0.5], abs=0.05)


def test_the_coins_are_circles():
    found = sl.circles(data.coins())
    large = found[found.radius > 15]
    places = np.unique(
        sl.particles(data.coins()).to_labels()[*large.center.round().astype(int).T[::-1]]
    )
    assert len(places[places > 0]) == 24


@pytest.mark.parametrize("degrees", [60, 90, 120, 150])
def test_a_drawn_corner_is_placed_and_its_error_is_honest(degrees):
    errors, reported = [], []
    for seed in range(16):
        wedge = [CENTRE, *rim(120, turn=0.4 * seed, span=np.radians(1.5 * degrees), count=3)]
        (found,) = sl.corners(drawn(np.array(wedge), noise=2, seed=seed), near=[CENTRE.round()])
        errors.append(found.xy - CENTRE)
        reported.append(found.xy_error)
    assert rms(np.hypot(*np.transpose(errors))) < 0.06
    assert 1 / 1.5 < rms(errors) / rms(reported) < 1.5


def test_junctions_have_their_edges_and_a_bias_to_the_bright_side_cancels():
    quarters = [
        np.array([CENTRE, *rim(120, turn=0.3 + k * np.pi, span=np.pi, count=2)]) for k in (0, 1)
    ]
    board = drawn(*quarters, noise=1)
    (cross,) = sl.corners(np.sqrt(board - 50) * 20, near=[(62, 66)])
    assert cross.xy == pytest.approx(CENTRE, abs=0.03)
    assert cross.directions[:4] == pytest.approx(0.3 + np.pi / 2 * np.arange(-2, 2), abs=0.02)
    tee = drawn(
        shapely.box(-9, 64.6, 140, 140), shapely.box(63.3, -9, 140, 64.6), contrasts=[120, 50]
    )
    (found,) = sl.corners(tee)
    assert (found.degree, *found.xy) == pytest.approx((3, *CENTRE), abs=0.1)


def test_each_seed_gets_a_row_even_under_a_mask():
    image, mask = (
        np.pad(parts(), ((200, 0), (300, 0)), constant_values=60),
        np.zeros((328, 428), bool),
    )
    mask[200:, 300:] = True
    found = sl.corners(image, near=[(330, 230), (416, 291), (np.nan, 0), (-1e300, 5)], mask=mask)
    assert found.degree.tolist() == [0, 2, 0, 0]
    assert found.xy[1] == pytest.approx((418, 290), abs=0.1)
    assert sl.circles(image, mask=mask).center[0] == pytest.approx((330.2, 231.5), abs=0.05)
    assert len(sl.corners(image, near=[])) == 0
    with pytest.raises(ValueError, match="near"):
        sl.Corners(near=[1, 2, 3])


@every
@pytest.mark.parametrize(
    "noise",
    [
        noises.gaussian(10),
        noises.independent((128, 128))["cauchy"],
        noises.blurred(noises.gaussian(20), 2),
        noises.jpeg(noises.gaussian(5), 20),
    ],
    ids=["white", "cauchy", "blurred", "jpeg"],
)
def test_the_bound_holds(detector, noise):
    assert sl.testing.false_alarms(detector, noise, trials=20).mean <= 0.3


def test_it_is_the_test_of_the_shape_that_keeps_the_bound_in_correlated_noise():
    frame = noises.blurred(noises.gaussian(20), 2)(np.random.default_rng(0))
    assert len(sl.segments(frame, noise="independent")) > 20


@every
def test_a_detector_is_a_value_and_eps_only_cuts(detector):
    image = (
        data.camera()[60:300, 150:400]
        if isinstance(detector, sl.Segments | sl.Corners)
        else data.coins()
    )
    found = pickle.loads(pickle.dumps(detector))(image)
    assert (np.diff(found.log10_nfa) >= 0).all()
    sure = detector.with_eps(1e-6)(image)
    np.testing.assert_equal(sure.table(), found[found.log10_nfa < -6].table())
    (again,) = sl.detect_many([np.dstack([image] * 3)], detector)
    np.testing.assert_allclose(again._parameters, found._parameters, atol=1e-3)
    with pytest.raises(TypeError, match="finds shapes"):
        detector >> sl.Refine()
    with pytest.raises(TypeError, match="finds shapes"):
        sl.any_of(detector, sl.Contours())


@every
@pytest.mark.parametrize("image", [np.zeros((1, 1)), np.ones((40, 3)), np.full((30, 30), np.nan)])
def test_an_empty_result_has_all_its_methods(detector, image):
    found = detector(image).transform(2.0, unit="mm")
    assert (len(found), found.to_csv().count("\n")) == (0, 1)
    assert "<svg" in found.to_svg()


@every
def test_results_are_drawn_and_exported(detector, tmp_path):
    found = detector(parts())
    assert len(found.plot(color_by="residual").collections[-1].get_segments()) == len(found) > 0
    assert repr(found).strip("<>") in found._repr_html_()
    features = json.loads(found.transform(0.5).to_geojson())["features"]
    assert [each["properties"]["residual"] for each in features] == pytest.approx(
        found.residual / 2
    )
    assert found.transform(0.5).to_svg() == found.to_svg()
    np.testing.assert_equal(pickle.loads(pickle.dumps(found)).table(), found.table())
    assert "±" in repr(found[0])
    with pytest.raises(ValueError, match="read-only"):
        found.covariance[0] = 0


def test_the_command_writes_shapes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(parts().astype(np.uint8)).save("parts.png")
    for options in "-d circles", "--fit circle --max-area 1400 --min-area 100":
        assert run(f"parts.png -o all.csv --pixel-size 1mm {options}") == 0
        table = np.genfromtxt("all.csv", delimiter=",", names=True)
        assert table["radius"] == pytest.approx(20, abs=0.05)
    for name in "segments", "ellipses", "corners":
        assert run(f"parts.png -o {name} -d {name} -f svg,png,csv,geojson,points,npz") == 0
    assert len(sl.Curves.load("segments/parts.npz")) == 4
    assert Path("ellipses/parts.csv").read_text() == sl.ellipses("parts.png").to_csv()
    assert len(np.loadtxt("corners/parts.csv", delimiter=",", skiprows=1, usecols=1)) == 4
    assert "--fit" in refusal("parts.png -o no.csv -d circles --fit line", capsys)
