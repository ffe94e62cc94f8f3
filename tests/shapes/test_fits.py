"""`Curves.fit`: its values, its errors, and what it ignores."""

import pickle

import numpy as np
import pytest
import shapely
import sureline as sl
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from support.curves import from_lines, tangles
from support.shapes import CENTRE, drawn, rim, rms

DISC = shapely.Polygon(rim(40))


def closed(points):
    return from_lines([[*points, points[0]]])


@pytest.mark.parametrize("span", [1.5, 2 * np.pi])
def test_a_circle_minimises_the_distances(span):
    points = rim(30, span=span, count=80) + np.random.default_rng(0).uniform(-0.3, 0.3, (80, 2))
    best = optimize.least_squares(lambda p: np.hypot(*(points - p[:2]).T) - p[2], [60, 60, 25])
    found = from_lines([points]).fit("circle")[0]
    assert [*found.center, found.radius] == pytest.approx(best.x, abs=0.01)
    assert (found.share, found.coverage) == pytest.approx((1, span / (2 * np.pi)), abs=0.1)
    assert found.residual == pytest.approx(rms(best.fun), rel=0.01)
    assert found.form_error == pytest.approx(np.ptp(best.fun), rel=0.02)


@pytest.mark.parametrize("turn", [-1.2, 0, 0.7])
def test_an_ellipse_and_a_line_are_as_drawn(turn):
    curves = closed(rim(50, 15, turn) * 1e-3 + 4e3)
    found = curves.fit("ellipse")
    assert found.center[0] == pytest.approx(CENTRE * 1e-3 + 4e3, abs=1e-8)
    assert found.semi_axes[0] == pytest.approx([0.05, 0.015], rel=1e-6)
    assert found.orientation == pytest.approx(curves.table()["orientation"], abs=1e-4)
    points = np.linspace(rim(50, turn=turn)[0], CENTRE, 30)
    line = from_lines([points]).fit("line")
    assert np.r_[line.start, line.end] == pytest.approx(points[[0, -1]])


@pytest.mark.parametrize(
    "part",
    [
        DISC | shapely.Point(103, 70).buffer(4),
        DISC | shapely.Point(99.3, 64.6).buffer(4.7),
        DISC - shapely.box(0, 0, 128, 50),
        DISC - shapely.Point(100, 90).buffer(38),
        DISC | shapely.box(50, 5, 75, 120),
    ],
    ids=["burr", "low burr", "flat", "bite", "bar"],
)
@pytest.mark.parametrize("detector", [sl.Outlines(), sl.EdgelContours()], ids=["outline", "edgels"])
def test_a_burr_or_a_cover_does_not_move_a_radius(part, detector):
    curves = detector(drawn(part))
    found = curves.fit("circle")[curves.length.argmax()]
    assert found.radius == pytest.approx(40, abs=0.03)
    assert 0.5 < found.share < 0.99


def test_the_border_is_no_part_of_a_cut_object():
    found = sl.outlines(drawn(rim(40, centre=np.array([-18.0, 64]))), close=True).fit("circle")
    assert found.radius == pytest.approx([40], abs=0.4)


@pytest.mark.parametrize("detector", [sl.Outlines(), sl.EdgelContours()], ids=["pooled", "edgels"])
@pytest.mark.parametrize(("kind", "b"), [("circle", 40), ("ellipse", 25)])
def test_standard_errors_match_the_observed_ones(detector, kind, b):
    clean = drawn(rim(40, b, 0.4), noise=0)
    images = clean + np.random.default_rng(0).normal(0, 6, (40, 128, 128))
    found = sl.Curves.concatenate(detector(image)[:1] for image in images).fit(kind)
    # Without Refine, the contour's own small bias counts as noise.
    least = 1 / 1.5 if isinstance(detector, sl.Outlines) else 1 / 2
    assert least < rms(found.center - CENTRE) / rms(found.center_error) < 1.5
    name = "radius" if kind == "circle" else "semi_axes"
    assert (
        least < rms(getattr(found, name).std(axis=0)) / rms(getattr(found, f"{name}_error")) < 1.5
    )


def test_the_errors_survive_saving_pickling_and_units(tmp_path):
    curves = sl.outlines(drawn(rim(40)))
    curves.save(tmp_path / "disc.npz")
    error = curves.fit("circle").radius_error
    assert error > 0.002
    for same in sl.Curves.load(tmp_path / "disc.npz"), pickle.loads(pickle.dumps(curves)):
        assert same.fit("circle").radius_error == error
    scaled = curves.transform(0.001, unit="m").fit("circle")
    assert (scaled.radius_error, scaled.unit) == (pytest.approx(error / 1000, rel=0.01), "m")
    assert curves.to_csv(points=True).startswith("curve,x,y,contrast,blur,position_error\n")


@pytest.mark.parametrize(
    ("kind", "points"),
    [
        ("line", [(1, 2)]),
        ("line", [(1, 2)] * 20),
        ("circle", [(0, 0), (5, 1)]),
        ("circle", np.linspace((0, 0), (90, 31), 50)),
        ("circle", np.linspace((0, 0), (90, 31), 3)),
        ("circle", np.c_[np.arange(50), np.random.default_rng(0).normal(0, 0.1, 50)]),
        ("ellipse", rim(9, count=4)),
        ("ellipse", np.linspace((0, 0), (90, 31), 50)),
        ("ellipse", rim(90, 50, span=0.2) + np.random.default_rng(0).normal(0, 0.1, (360, 2))),
    ],
)
def test_too_few_or_degenerate_points_give_nan(kind, points):
    found = from_lines([points, rim(20, 19, span=5 if kind != "line" else 0.01)]).fit(kind)
    assert np.isnan(found.covariance).all(axis=(1, 2)).tolist() == [True, False]
    assert np.isnan(found._parameters[0]).all()
    assert len(found.table()["share"]) == 2
    assert found.transform(2.0).to_svg().count("<path") == 1


@settings(max_examples=150)
@given(
    tangles(), st.sampled_from([1e-200, 1, 1e200]), st.sampled_from(["line", "circle", "ellipse"])
)
def test_any_curves_give_a_row_each(curves, zoom, kind):
    found = sl.Curves(curves.points * zoom, curves.offsets).fit(kind)
    assert len(found) == len(curves)
    assert not np.isinf(found._parameters).any()


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="circle"):
        closed(rim(9)).fit("square")
