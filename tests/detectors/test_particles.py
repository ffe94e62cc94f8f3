"""`particles` counts each object of the main kind once, and nothing in noise."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely
import sureline as sl
from nuclei import counts, pooled_f1
from PIL import Image
from plates import plate
from scipy import ndimage, special
from skimage import data
from support.detectors import assert_same
from sureline.testing import false_alarms, noises


def discs(centres, radius, shape=(120, 160)):
    """1 inside any of them, and 0 outside."""
    y, x = np.indices(shape)
    return np.max([special.ndtr(radius - np.hypot(x - a, y - b)) for a, b in centres], axis=0)


def noisy(clean, sigma=2):
    return clean + np.random.default_rng(0).normal(0, sigma, clean.shape)


def centroids(curves):
    table = curves.table()
    return np.column_stack([table["centroid_x"], table["centroid_y"]])


def assert_found_at(curves, centres, tolerance=1):
    assert len(curves) == len(centres)
    apart = np.linalg.norm(centroids(curves)[:, None] - np.array(centres), axis=2)
    assert apart.min(axis=0).max() < tolerance


def assert_simple_and_apart(curves):
    polygons = np.array([shapely.Polygon(curve.xy) for curve in curves], object)
    assert shapely.is_valid(polygons).all()
    own, other = shapely.STRtree(polygons).query(polygons, "intersects")
    assert (own == other).all()


GRID = list(itertools.product((25, 62, 99, 136), (22, 60, 98)))


def test_there_are_24_coins():
    coins = sl.particles(data.coins())
    assert len(coins) == 24
    assert (coins.polarity == 1).all()
    assert (coins.log10_nfa < -10).all()
    assert not coins.truncated.any()


@pytest.mark.parametrize("radius", [6, 10, 17, 30, 70])
@pytest.mark.parametrize("angle", [0, 0.5, 0.8])
@pytest.mark.parametrize("count", [2, 3])
def test_equal_discs_that_overlap_by_a_fifth_of_their_radius_are_parted(radius, angle, count):
    step = 1.8 * radius * np.array([np.cos(angle), np.sin(angle)])
    centres = [2.1 * radius + k * step for k in range(count)]
    clean = 40 + 100 * discs(centres, radius, (7 * radius, 8 * radius))
    for image in noisy(clean), clean, clean > 90:
        found = sl.particles(image)
        assert_found_at(found, centres, 0.15 * radius)
        assert_simple_and_apart(found)


@pytest.mark.parametrize("aspect", [1.5, 2, 3])
def test_a_long_object_is_not_parted(aspect):
    y, x = np.indices((100, 140))
    image = ndimage.gaussian_filter(100.0 * (np.hypot((x - 70) / aspect, y - 50) < 12), 1)
    assert sl.particles(noisy(image)).area == pytest.approx([np.pi * 144 * aspect], rel=0.08)


CROWDED = pytest.mark.xfail(strict=True, reason="10 of its 305 fail the test against noise")


@pytest.mark.parametrize(
    "seed", [*range(200, 206), pytest.param(206, marks=CROWDED), 207, 208, 209]
)
def test_plates_are_counted_within_two_percent(seed):
    image, truth = plate(seed)
    found = sl.particles(image)
    assert_simple_and_apart(found)
    assert len(found) == pytest.approx(int(truth.max()), rel=0.02)
    assert pooled_f1([counts(found.to_labels(), truth)]) > 0.98


def test_the_dish_does_not_hide_its_colonies():
    centres = [(70 + 20 * i, 70 + 20 * j) for i in range(9) for j in range(9)]
    image = 20 + 90 * discs([(150, 150)], 140, (300, 300)) + 40 * discs(centres, 5, (300, 300))
    assert_found_at(sl.particles(noisy(image)), centres)


def test_a_dim_object_beside_a_bright_one_is_found():
    dim = [(x + 17, y) for x, y in GRID[:3]]
    image = np.maximum(150 * discs(GRID, 9), 60 * discs(dim, 9))
    assert_found_at(sl.particles(noisy(image)), GRID + dim, 2)


def test_refine_gives_the_physical_edge():
    image = noisy(100 * discs(GRID, 11.3), 1)
    radii = [
        np.sqrt(d(image).area / np.pi) for d in (sl.Particles(), sl.Particles() >> sl.Refine())
    ]
    assert radii[0] == pytest.approx([11.3] * 12, abs=0.4)
    assert radii[1] == pytest.approx([11.3] * 12, abs=0.05)


def test_a_cut_object_is_closed_along_the_frame_and_flagged():
    found = sl.particles(noisy(100 * discs([(-0.5, 60), (159.5, 119.5), (60, 40), (100, 70)], 14)))
    order = np.argsort(found.area)
    assert found.area[order] / (np.pi * 14**2) == pytest.approx([0.25, 0.5, 1, 1], rel=0.08)
    assert found.truncated[order].tolist() == [True, True, False, False]
    assert found.points[:, 0].min() == -0.5
    assert found.points.max(axis=0).tolist() == [159.5, 119.5]


def test_no_data_cuts_objects_and_its_values_change_nothing():
    image, mask = noisy(100 * discs(GRID, 11)), np.ones((120, 160), bool)
    mask[:, 100:112] = mask[22, 25] = False
    found = sl.particles(image, mask=mask)
    assert (len(found), found.truncated.sum()) == (12, 3)
    assert not found.to_labels()[:, 100:112].any()
    assert_same(sl.particles(np.where(mask, image, 1e9), mask=mask), found)
    assert_same(sl.particles(np.where(mask, image, np.nan)), found)


def test_the_negative_gives_the_same_objects_as_dark():
    bright, dark = sl.particles(data.coins()), sl.particles(255 - data.coins())
    assert (dark.polarity == -1).all()
    assert np.sort(dark.area) == pytest.approx(np.sort(bright.area), rel=1e-3)


@pytest.mark.parametrize("image", [data.coins(), data.immunohistochemistry()[:200, :200]])
def test_unit_and_offset_change_nothing(image):
    found = sl.particles(image)
    for other in image / 255, image + 1e6, image.astype(np.uint16) * 257:
        assert_same(sl.particles(other), found, 1e-3)


def test_threads_change_nothing(tmp_path, monkeypatch):
    image, path = data.immunohistochemistry(), tmp_path / "found"
    monkeypatch.setenv("RAYON_NUM_THREADS", "5")
    code = "import pickle, sys, skimage.data as d, sureline as sl; "
    code += "pickle.dump(sl.particles(d.immunohistochemistry()), open(sys.argv[1], 'wb'))"
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert_same(pickle.loads(path.read_bytes()), sl.particles(image))


def test_polarity_and_diameter_choose_among_kinds():
    small, large = [(x, y) for x, y in GRID if y < 90], [(40, 160), (115, 160)]
    dark = [(x, y) for x, y in GRID if y > 90]
    parts = [discs(c, r, (200, 160)) for c, r in ((small, 5), (large, 28), (dark, 9))]
    image = noisy(60 * (parts[0] + parts[1] - parts[2]))
    assert_found_at(sl.particles(image, polarity="dark"), dark)
    assert_found_at(sl.particles(image, diameter=10, polarity="bright"), small)
    assert_found_at(sl.particles(image, diameter=56), large)


def test_a_given_diameter_finds_what_is_otherwise_too_small():
    assert_found_at(sl.particles(noisy(200 * discs(GRID, 1.6)), diameter=3.5), GRID)


def test_objects_show_in_colour_alone_or_in_one_band():
    shapes = discs(GRID, 10)[..., None]
    assert_found_at(sl.particles(noisy(120 + shapes * [40, -20.4, 0])), GRID)
    bands = noisy(shapes * [0, 0, 0, 30, 0]) * [1000, 1, 1, 1, 1]
    assert_found_at(sl.particles(np.moveaxis(bands, 2, 0), channel_axis=0), GRID)


def test_crowded_stained_nuclei_are_not_taken_for_their_gaps():
    centres = [(8 + 15 * i + 7.5 * (j % 2), 8 + 13 * j) for i in range(10) for j in range(9)]
    stain = discs(centres, 6.8)[..., None]
    found = sl.particles(noisy([235, 215, 230] - stain * [130, 160, 70], 4))
    assert (found.polarity == -1).all()
    assert len(found) == 90


HOT = {f"hot {s}": noises.salt_and_pepper(s, sigma=3) for s in (0.001, 0.02, 0.2)}
LAWS = noises.independent() | noises.correlated() | noises.camera() | HOT


@pytest.mark.parametrize("law", LAWS)
def test_the_bound_holds(law):
    assert false_alarms(sl.Particles(), LAWS[law], trials=5).mean <= 1


def test_it_is_the_test_against_noise_that_keeps_the_bound():
    law = noises.blurred(noises.gaussian(20, (256, 256)), 2.5)
    assert false_alarms(sl.Particles(), law, trials=4).mean <= 1
    assert false_alarms(sl.Particles(1e4), law, trials=4).mean > 2


def test_a_lower_eps_only_takes_objects_away():
    image = data.immunohistochemistry()[256:, 256:]
    loose, strict = sl.particles(image, eps=1e3), sl.particles(image, eps=1e-3)
    assert 0 < len(strict) < len(loose)
    np.testing.assert_array_equal(strict.points, loose[loose.log10_nfa < -3].points)


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (4, 4), (5, 300), (64, 64), (40, 40, 3)])
def test_an_empty_field_gives_nothing(shape):
    ramp = np.arange(np.prod(shape)).reshape(shape)
    for image in np.zeros(shape), np.full(shape, np.nan), noisy(np.zeros(shape)), ramp:
        assert len(sl.particles(image)) == 0


def test_outlines_are_simple_apart_and_inside_whatever_the_image():
    rng, total = np.random.default_rng(1), 0
    for _ in range(60):
        height, width = rng.integers(4, 110, 2)
        image = ndimage.gaussian_filter(rng.normal(size=(height, width)), rng.uniform(0.5, 5, 2))
        image = [image, image > 0, np.exp(20 * image)][rng.integers(3)]
        mask = ndimage.gaussian_filter(rng.normal(size=image.shape), 3) < rng.uniform(0.05, 0.4)
        diameter = [None, None, rng.uniform(3, 40), 1e300][rng.integers(4)]
        found = sl.particles(image, eps=1e30, mask=mask, diameter=diameter)
        if len(found):
            assert_simple_and_apart(found)
            assert (
                abs(found.points + 0.5 - [width / 2, height / 2]) <= [width / 2, height / 2]
            ).all()
        total += len(found)
    assert total > 200


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("diameter", value) for value in (0, -4, 1, np.nan, np.inf, "12", True, (5, 9))),
        *(("polarity", value) for value in ("light", 1, True, ["dark"], np.ones(2))),
        ("noise", "white"),
        ("eps", 0),
    ],
)
def test_a_setting_that_makes_no_sense_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        sl.Particles(**{name: value})


def test_it_is_a_value_that_works_in_batches():
    detector = sl.Particles(0.1, diameter=45, polarity="bright")
    assert pickle.loads(pickle.dumps(detector)) == detector
    (found,) = sl.detect_many([data.coins()], detector)
    assert_same(found, sl.particles(data.coins(), eps=0.1, diameter=45, polarity="bright"))


@pytest.mark.xfail(strict=True, reason="the ground between two bright discs passes for a dark one")
def test_the_ground_between_objects_of_the_other_polarity_is_no_object():
    image = noisy(128 + 90 * discs(GRID[:9], 11) - 40 * discs(GRID[9:], 7)).astype(np.uint8)
    assert len(sl.particles(image, polarity="dark", diameter=14)) == 3


def test_the_command_passes_polarity_and_diameter_on(tmp_path):
    image = noisy(128 + 90 * discs(GRID[:9], 11) - 40 * discs(GRID[9:], 7))
    Image.fromarray(image.astype(np.uint8)).save(tmp_path / "plate.png")

    def run(*options):
        command = [sys.executable, "-m", "sureline", "plate.png", "-o", "t.csv", "--overwrite"]
        return subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)

    settings = {"polarity": "dark", "diameter": 14}
    dark = len(sl.particles(tmp_path / "plate.png", **settings))
    assert 3 <= dark < 9
    for options, count in [((), 9), (("--polarity", "dark", "--diameter", "14", "--close"), dark)]:
        assert run("-d", "particles", *options).returncode == 0
        assert len((tmp_path / "t.csv").read_text().splitlines()) == 1 + count
    assert "--diameter goes with -d particles" in run("-d", "edgels", "--diameter", "9").stderr
