"""`Shape.find` gives each instance once and precisely, and nothing where there is none."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pytest
import skimage.data
import sureline as sl
import trays
import views
from matplotlib.figure import Figure
from sureline.testing import noises

PARTS = trays.PARTS | trays.SYMMETRIC
BRACKET = PARTS["bracket"]


@cache
def shape_of(name):
    return sl.Shape(trays.template(PARTS[name]))


@cache
def tray_of(name):
    return trays.tray(PARTS[name], 0)


def alone(part, pose, size=(150, 170)):
    return 60 + 110 * trays.coverage(part, pose, size)


def as_curves(part):
    rings = [np.vstack([ring, ring[:1]]) for ring in part]
    return sl.Curves(np.concatenate(rings), np.cumsum([0, *map(len, rings)]))


@pytest.mark.parametrize("name", ["bracket", "ell", "clip", "gear"])
def test_ten_overlapping_parts_are_found_surest_first(name):
    tray = tray_of(name)
    assert sum(share < 0.99 for share in tray.visible) >= 3
    matches = shape_of(name).find(tray.image)
    errors, false = trays.errors(matches, tray.poses)
    assert false == 0
    assert errors.max() < 0.05
    assert np.all(np.diff([match.log10_nfa for match in matches]) >= 0)


def test_the_standard_errors_are_as_large_as_the_errors():
    names = "bracket", "ell", "clip", "gear"
    scores = [trays.scores(shape_of(n).find(tray_of(n).image), tray_of(n).poses) for n in names]
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.6


def test_parts_are_found_on_clutter_and_in_reversed_light():
    tray = trays.tray(
        BRACKET, 1, count=4, shape=(256, 320), ground=skimage.data.gravel()[:256, :320] / 2
    )
    for image in tray.image, 255 - tray.image, (tray.image / 255) ** 2:
        errors, false = trays.errors(shape_of("bracket").find(image), tray.poses)
        assert false == 0
        assert errors.max() < 0.15


@pytest.mark.parametrize("by", ["an object", "no data", "the border"])
def test_a_half_hidden_part_is_found(by):
    image = views.recorded(alone(BRACKET, trays.pose(80.3, 70.6, 0.2))).astype(float)
    image[:, 68:] = 240 if by == "an object" else np.nan
    (match,) = shape_of("bracket").find(image[:, :68] if by == "the border" else image)
    assert match.center == pytest.approx([80.3, 70.6], abs=0.05)
    assert 0.42 < match.seen < 0.6
    assert match.curves.points[:, 0].max() < 68


@pytest.mark.parametrize("name", trays.SYMMETRIC)
def test_a_symmetric_part_is_found_once(name):
    centres = [(50.2, 50.7), (130.5, 60.1), (90.9, 140.4)]
    shares = (trays.coverage(PARTS[name], trays.pose(*at, at[0]), (190, 190)) for at in centres)
    matches = shape_of(name).find(views.recorded(60 + 110 * sum(shares)))
    found = sorted((match.center for match in matches), key=lambda centre: centre[1])
    assert np.array(found) == pytest.approx(np.array(centres), abs=0.03)


@pytest.mark.parametrize("angle", np.linspace(0.1, 6, 7))
def test_a_small_notch_fixes_the_angle_of_a_round_part(angle):
    turn = 2 * np.pi * np.arange(240) / 240
    washer = [trays.ring(np.where(abs(turn - 1) < 0.1, 34, 40), sides=240), trays.ring(20)]
    image = views.recorded(alone(washer, pose := trays.pose(80, 70, angle)))
    errors, false = trays.errors(sl.Shape(trays.template(washer)).find(image), [pose])
    assert false == 0
    assert errors[0, 1] < 0.3


@pytest.mark.parametrize(("motion", "tilt"), [("similarity", 1), ("affine", 1.5)])
def test_parts_of_other_sizes_and_slants_are_found(motion, tilt):
    tray = trays.tray(BRACKET, 2, count=3, shape=(220, 260), scales=(0.6, 1.5), tilt=tilt)
    matches = shape_of("bracket").find(tray.image, motion=motion)
    assert len(matches) == 3
    corners = BRACKET[0] + matches[0].origin
    for pose in tray.poses:
        true = views.mapped(pose, BRACKET[0])
        assert min(np.abs(match.apply(corners) - true).max() for match in matches) < 0.25


def test_only_the_scales_asked_for_are_found():
    image, shape = alone(BRACKET, trays.pose(80, 70, 1, 0.7)), shape_of("bracket")
    assert shape.find(image) == shape.find(image, motion="similarity", scales=(1, 2)) == []
    (match,) = shape.find(image, motion="similarity", scales=(0.5, 1))
    assert match.scale == pytest.approx(0.7, abs=0.003)


def test_a_picture_is_found_at_a_steep_slant():
    camera = skimage.data.camera()[40:280, 120:400]
    true = views.moved(camera.shape, 2, 1, 2.5)
    view = views.recorded(views.warped(camera, true, skimage.data.brick()))
    (match,) = sl.Shape(camera).find(view, motion="affine")
    assert views.transfer_error(match.matrix, true, camera, view) < 0.2


def test_a_template_may_be_curves_drawn_either_way_round():
    tray = tray_of("bracket")
    for part in BRACKET, [ring[::-1] for ring in BRACKET]:
        matches = sl.Shape(as_curves(part)).find(tray.image)
        found = sorted(match.matrix[:2, 2].tolist() for match in matches)
        true = sorted(pose[:2, 2].tolist() for pose in tray.poses)
        assert np.array(found) == pytest.approx(np.array(true), abs=0.05)


def test_a_tight_crop_of_a_large_part_is_a_template():
    large = [3 * ring for ring in BRACKET]
    image = views.recorded(alone(large, pose := trays.pose(200, 190, 2), (380, 400)))
    errors, _ = trays.errors(sl.Shape(trays.template(large, 3)[20:-20]).find(image), [pose])
    assert errors.max() < 0.02


def test_a_mask_leaves_out_part_of_the_template():
    template = trays.template(BRACKET)
    template[70:100, 60:100] = 200
    mask = np.ones(template.shape, bool)
    mask[65:, 55:] = False
    image = alone(BRACKET, trays.pose(80, 70, 1))
    (whole,), (masked,) = (sl.Shape(template, mask=m).find(image) for m in (None, mask))
    assert whole.seen < 0.8 < 0.97 < masked.seen


def test_noise_and_unrelated_scenes_hold_no_instance():
    rng, names = np.random.default_rng(0), ("camera", "brick", "text", "coins")
    images = [law(rng) for law in (noises.independent() | noises.camera()).values()]
    images += [getattr(skimage.data, name)() for name in names]
    for name in "bracket", "cam", "square":
        assert [m for image in images for m in shape_of(name).find(image, eps=0.1)] == []


def test_parts_of_another_shape_are_no_instances():
    for name in "ell", "cam", "nut":
        assert [
            m for other in ("clip", "gear") for m in shape_of(name).find(tray_of(other).image)
        ] == []


@pytest.mark.parametrize("size", [(1, 1), (2, 500), (9, 9), (200, 200)])
def test_an_image_with_nothing_in_it_holds_no_instance(size):
    for fill in 0, np.nan:
        assert shape_of("bracket").find(np.full(size, fill), motion="affine") == []


def test_a_template_with_no_curves_says_so():
    noise = np.random.default_rng(0).normal(size=(99, 99))
    speck = as_curves([trays.ring(0.5)])
    for template in np.zeros((50, 50)), np.zeros((1, 1)), noise, speck, speck[:0]:
        with pytest.raises(ValueError, match="the template has no curves"):
            sl.Shape(template)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="must be in pixels"):
        sl.Shape(as_curves([1e9 * BRACKET[0]]))
    with pytest.raises(ValueError, match="a mask is for an image"):
        sl.Shape(as_curves(BRACKET), mask=np.ones((9, 9)))
    for name, value in ("motion", "any"), ("eps", -1), ("scales", (2, 1)), ("scales", 2):
        with pytest.raises(ValueError, match=f"{name} must"):
            shape_of("bracket").find(np.zeros((9, 9)), **{name: value})


def test_shapes_and_matches_pickle_and_threads_change_nothing():
    program = (
        "import pickle, sys, sureline; shape, image, views = pickle.load(sys.stdin.buffer);"
        "pickle.dump([*shape.find(image), sureline.align(*views)], sys.stdout.buffer)"
    )
    camera, image = skimage.data.camera(), tray_of("gear").image
    pair = camera, views.recorded(np.rot90(camera[30:]))
    job = pickle.dumps((shape_of("gear"), image, pair))
    expected = [*shape_of("gear").find(image), sl.align(*pair)]
    for threads in "1", "5":
        environment = os.environ | {"RAYON_NUM_THREADS": threads}
        output = subprocess.check_output(
            [sys.executable, "-c", program], input=job, env=environment
        )
        for found, match in zip(pickle.loads(output), expected, strict=True):
            assert np.array_equal(found.matrix, match.matrix)
            assert np.array_equal(found.covariance, match.covariance)
            assert (found.log10_nfa, found.origin) == (match.log10_nfa, match.origin)
            assert not found.matrix.flags.writeable


@pytest.mark.skipif(os.name != "posix", reason="SIGINT is POSIX")
@pytest.mark.usefixtures("ctrl_c_works")
def test_ctrl_c_stops_a_search():
    shape, image = shape_of("bracket"), np.tile(skimage.data.grass(), (4, 4))
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as raised:
        shape.find(image, motion="affine")
    assert "prepared.find" in str(raised.traceback[-1].statement)


def test_matches_are_drawn_over_one_picture():
    axes = Figure().subplots()
    for match in shape_of("bracket").find(tray_of("bracket").image):
        assert match.plot(axes, color="C1") is axes
    assert (len(axes.images), len(axes.collections)) == (1, 10)
    assert "% seen" in repr(match)
    assert "<img" in match._repr_html_()
