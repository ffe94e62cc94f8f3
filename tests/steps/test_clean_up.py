"""Clean-up, against the reference."""

import math
from collections import Counter

import numpy as np
import pytest
import skimage.data
import sureline as sl
from hypothesis import assume, given
from hypothesis import strategies as st
from reference import cleanup, nfa
from reference import lines as reference
from support.detectors import assert_same, disc
from support.small_images import scenes


@given(scenes(), st.sampled_from([0.5, 1, 1.6]), st.sampled_from([1, 300, 3e4]))
def test_clean_up_equals_the_reference(image, mu, eps):
    gradient, step = nfa.Gradient(image), sl.CleanUp(mu, eps)
    shortest = cleanup.shortest_piece(image, gradient, mu, eps)
    assume(shortest is not None)
    assert step.shortest_piece(image) == shortest
    lines = reference.level_lines(image)
    expected = [xy for line in lines for xy in cleanup.pieces(line, gradient, mu, shortest)]
    found = step(sl.level_lines(image), image)
    keys = [Counter(map(reference.sides_key, each)) for each in ([c.xy for c in found], expected)]
    assert keys[0] == keys[1]


def test_the_shortest_piece_on_camera():
    lengths = [sl.CleanUp(mu).shortest_piece(skimage.data.camera()) for mu in (1, 5)]
    assert lengths == pytest.approx([62, 34], rel=0.15)


def test_no_piece_is_long_enough_when_no_cell_is_weak():
    ramp = 10 * np.indices((1000, 200))[1]
    assert sl.CleanUp(1).shortest_piece(ramp) == math.inf
    assert_same(sl.CleanUp(1)(sl.level_lines(ramp), ramp), sl.level_lines(ramp))


def test_the_shortest_piece_keeps_growing_past_the_table():
    image = np.random.default_rng(0).normal(0, 1, (300, 300))
    lengths = [sl.CleanUp(mu).shortest_piece(image) for mu in (0.4, 0.2, 0.1, 0.05)]
    assert lengths == sorted(set(lengths))
    assert lengths[0] < 1000 < lengths[-1] < math.inf


def test_a_line_is_cut_where_it_leaves_the_edge_and_keeps_its_source():
    # A disc sinks into a ramp, which its level line then follows.
    image = np.maximum(disc((160, 160), (80, 80), 50), 99 + (np.indices((160, 160))[1] - 110) / 9)
    lines = sl.level_lines(image, [100])
    (piece,) = sl.CleanUp(2)(lines, image)
    np.testing.assert_allclose(np.hypot(*(piece.xy - 80).T), 50, atol=0.6)
    assert 200 < piece.length < lines[piece.source].length - 50
