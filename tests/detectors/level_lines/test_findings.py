"""What the paper finds in photographs and in noise."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import skimage.data
import sureline as sl
from sureline._tables import level_lines as tables

CAMERA = skimage.data.camera()
learn = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[3] / "tools/learn_level_line_tables.py"))
)


def length_in(curves, left, top, right, bottom):
    """Roughly, as the number of vertices."""
    return ((curves.points >= (left, top)) & (curves.points <= (right, bottom))).all(axis=1).sum()


def test_camera_has_about_860_maximal_boundaries():
    assert len(sl.MeaningfulBoundaries(noise="independent")(CAMERA)) == pytest.approx(860, rel=0.02)


def test_four_scales_recover_the_man_and_the_tripod_under_heavy_noise():
    noisy = np.random.default_rng(0).normal(CAMERA, 30)
    one, four = (sl.MeaningfulBoundaries(sl.Contrast(scales))(noisy) for scales in (1, 4))
    back, tripod = (0, 120, 150, 200), (235, 330, 410, 490)
    assert len(one) < 10 < 30 < len(four)
    assert length_in(one, *back) == 0
    assert length_in(four, *back) > 150
    assert length_in(four, *tripod) > max(500, 2 * length_in(one, *tripod))


def test_local_selection_drops_the_grass():
    everywhere, local = (
        sl.MeaningfulBoundaries(select=s, noise="independent")(CAMERA) for s in ("maximal", "local")
    )
    grass, tripod = (410, 300, 500, 500), (235, 330, 410, 490)
    assert length_in(local, *grass) < length_in(everywhere, *grass) / 20
    assert length_in(local, *tripod) > 1000
    assert 100 < len(local) < 250


@pytest.fixture(scope="module")
def noise_lines():
    return learn.noise_lines(np.random.default_rng(1), 256)


def test_level_lines_of_noise_have_dimension_seven_quarters(noise_lines):
    assert sl.hausdorff_dimension(noise_lines, [40, 80, 160]) == pytest.approx(1.75, abs=0.05)


def test_random_walks_have_dimension_two_and_circles_one():
    def dimension(steps):
        points = np.cumsum(steps, axis=1)
        offsets = np.arange(len(points) + 1) * points.shape[1]
        return sl.hausdorff_dimension(
            sl.Curves(points.reshape(-1, 1).view(float), offsets), [40, 160]
        )

    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (300, 3000))
    assert dimension(np.exp(1j * angles)) == pytest.approx(2, abs=0.05)
    assert dimension(np.exp(1j * np.arange(3000)[None] / 1000)) == pytest.approx(1, abs=0.01)


def greatest_gap(counts, others):
    """Between the two distribution functions."""
    return np.abs(np.cumsum(counts) / sum(counts) - np.cumsum(others) / sum(others)).max()


def test_the_length_table_fits_a_fresh_sample(noise_lines):
    assert greatest_gap(tables.length_counts(), learn.length_counts(noise_lines)) < 0.005


@pytest.mark.parametrize("length", [3, 10, 20])
def test_the_regularity_tables_fit_a_fresh_sample(noise_lines, length):
    fresh = learn.regularity_counts(noise_lines, length)
    tail = 10 ** -np.array(tables.regularity_minus_log10_tails(length))
    assert greatest_gap(-np.diff(tail, append=0), fresh) < 0.03
