"""Curves whose regions are known, made without a detector."""

import os
import re

import contourpy
import numpy as np
import sureline as sl
from hypothesis import strategies as st
from sureline._io.image import as_image


def from_lines(lines, **attributes):
    points = np.concatenate([np.reshape(line, (-1, 2)) for line in [[], *lines]])
    return sl.Curves(points, np.cumsum([0, *map(len, lines)]), **attributes)


def box(left, top, right, bottom, bright=True):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return corners if bright else corners[::-1]


def contours(image, levels=(0.5,), source=None):
    """contourpy's lines, which keep the higher side on the same hand as sureline's."""
    generator = contourpy.contour_generator(z=image, line_type="Separate")
    curves = from_lines([line for level in levels for line in generator.lines(level)])
    return curves._found_in(as_image(image if source is None else source), curves._columns())


def washer():
    """A square with a hole, an island in the hole, a dark square apart, and an open line."""
    lines = [
        box(9.5, 4.5, 39.5, 34.5),
        box(14.5, 9.5, 34.5, 29.5, bright=False),
        box(19.5, 14.5, 24.5, 19.5),
        box(49.5, 9.5, 59.5, 14.5, bright=False),
        [(45.0, 30.0), (70.0, 30.0), (70.0, 36.0)],
    ]
    return from_lines(lines, shape=(40, 80), log10_nfa=[-9, -8, -7, np.nan, -5.5])


def blobs(seed, shape=(24, 31)):
    """A binary image full of holes, islands and diagonal pinches, clear of the border."""
    return np.pad(np.random.default_rng(seed).random(shape) < 0.62, 1)


@st.composite
def tangles(draw):
    """Curves on a coarse grid, so that they touch, cross, overlap and stand still."""
    point = st.tuples(st.integers(-2, 14), st.integers(-2, 14))
    drawn = draw(st.lists(st.tuples(st.lists(point, min_size=1, max_size=7), st.booleans())))
    lines = [np.array(line + line[:1] * closed) / 2 for line, closed in drawn[:5]]
    parent = [draw(st.integers(-1, index - 1)) for index in range(len(lines))]
    return from_lines(lines, shape=(6, 7), parent=parent)


def disc(x, y=20, shape=(40, 100)):
    rows, columns = np.indices(shape)
    return (50 + 150 * np.clip(12.5 - np.hypot(columns - x, rows - y), 0, 1)).astype(np.uint8)


def allowed(name):
    """A file name without the characters that this system forbids."""
    return re.sub('[<>"]', "", name) if os.name == "nt" else name
