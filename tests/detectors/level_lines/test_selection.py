"""Maximal and local selection, against the reference."""

import math
from functools import partial
from itertools import groupby

import numpy as np
import pytest
import sureline as sl
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from reference import lines as reference
from reference import nfa, selection
from support.small_images import scenes, ties, with_masks

EPSILONS = st.sampled_from([1.01, 31.3, 3000.1])


def best_of(section, log10_nfa, image):
    """The line that stands for a section's longest best run, and the level that it is drawn at."""
    values, levels = np.unique(image), reference.default_levels(image).tolist()
    ordered = sorted(section, key=lambda line: line.level)

    def run_of(numbered):
        return log10_nfa[numbered[1]], levels.index(numbered[1].level) - numbered[0]

    runs = [[line for _, line in run] for _, run in groupby(enumerate(ordered), run_of)]
    run = min(runs, key=lambda run: (log10_nfa[run[0]], -len(run)))
    midway = (values[values < run[0].level].max() + values[values > run[-1].level].min()) / 2
    line = next(x for x in run if ((image > x.level) == (image > midway)).all())
    return line, midway


def assert_chosen(found, expected):
    """`expected` has the line, level and log10 NFA of each."""
    assert len(found) == len(expected)
    by_name = {(c.level, reference.sides_key(c.xy)): c.log10_nfa for c in found}
    assert by_name == pytest.approx({(level, x.key): nfa for x, level, nfa in expected}, abs=1e-9)


@settings(max_examples=300)
@given(st.one_of(ties(12), scenes(), scenes(margin=1)), EPSILONS)
def test_maximal_lines_are_the_best_of_each_monotone_section(image, eps):
    lines, gradient = reference.level_lines(image), nfa.Gradient(image)
    scores = {line: math.log10(len(lines)) - gradient.contrast(line) for line in lines}
    sections = selection.sections([line for line in lines if scores[line] < math.log10(eps)])
    # Two sections that meet in the middle of the image are tested on their own below.
    outermost = [s[0] for s in sections if not any(o[0].encloses(s[0]) for o in sections)]
    assume(len(outermost) != 2 or any(line.closed for line in outermost))

    best = [best_of(section, scores, image) for section in sections]
    expected = [(line, level, scores[line]) for line, level in best]
    assert_chosen(sl.MeaningfulBoundaries(eps=eps, noise="independent")(image), expected)


PIT = "000000000 333444333 344444444 444444444 444444444 444444444 664440004 33311---1 33311---1"
PIT += " 33311---1 311111111 111111111 111111111 111111111 011111110"
PIT_IMAGE = np.pad(
    [[-3 if c == "-" else int(c) for c in row] for row in PIT.split()], [(0, 2), (1, 3)]
)
PIT_IMAGE[3:14, 10], PIT_IMAGE[4:13, 11] = 1, 1
LOCAL = partial(sl.MeaningfulBoundaries, select="local", noise="independent")


@settings(max_examples=300)
@given(st.one_of(scenes(), scenes(margin=1)), EPSILONS)
@example(PIT_IMAGE, 31.3).xfail(raises=AssertionError, reason="one NFA is 10% below the reference")
def test_the_local_search_equals_the_reference(image, eps):
    lines, gradient, levels = reference.level_lines(image), nfa.Gradient(image), {}
    # Lines too weak or short to pass in any region do not break a section.
    chains = selection.sections([line for line in lines if could_pass(line, lines, gradient, eps)])

    def retiring(winner, meaningful):
        beside = [winner] + [line for line in meaningful if selection.side_by_side(winner, line)]
        sections = selection.sections(list(meaningful))
        bundle = [line for section in sections if set(section) & set(beside) for line in section]
        assume(all(line.closed for line in bundle) or len(bundle) == 1)
        line, levels[line] = best_of(bundle, meaningful, image)
        return line, [line for chain in chains if set(chain) & set(bundle) for line in chain]

    kept = selection.local_search(lines, gradient, eps, retiring)
    found = LOCAL(eps=eps)(image)
    assert_chosen(found, [(line, levels[line], score) for line, score in kept.items()])


def could_pass(line, lines, gradient, eps):
    mu = min(gradient.of[cell] for cell in line.cells)
    weaker = sum(gradient.of[cell] < mu for cell in gradient.counted)
    samples = max(0, (2 * len(set(line.sides)) - 9) / 4)
    return samples * math.log10(weaker + 1) >= math.log10(100 * len(lines) / eps)


@given(with_masks(scenes()), EPSILONS, st.integers(1, 3))
def test_maximal_lines_are_among_the_meaningful_ones(case, eps, scales):
    (image, valid), criterion = case, sl.Contrast(scales)
    every = sl.MeaningfulBoundaries(criterion, select="all", eps=eps, noise="independent")(
        image, mask=valid
    )
    found = sl.MeaningfulBoundaries(criterion, eps=eps, noise="independent")(image, mask=valid)
    assert {reference.sides_key(c.xy) for c in found} <= {reference.sides_key(c.xy) for c in every}
    assert (found.log10_nfa < math.log10(eps)).all()
    assert found.log10_nfa.min(initial=99) == every.log10_nfa.min(initial=99)


@pytest.mark.parametrize("select", ["maximal", "local"])
@pytest.mark.parametrize("blur", [0.01, 1, 3])
@pytest.mark.parametrize("slope", [0, 0.3])
def test_an_edge_through_the_middle_comes_out_once(select, blur, slope):
    y, x = np.indices((61, 80)) - np.array([30, 39.5])[:, None, None]
    image = (100 * np.tanh((x + slope * y) / blur)).round()
    found = sl.MeaningfulBoundaries(select=select, levels=np.arange(-100, 100) + 0.5)(image)
    assert len(found) == 1
    assert abs(found.points[:, 0].mean() - 39.5) < (0.05 if blur < 1 or not slope else blur)


@pytest.mark.parametrize("select", ["maximal", "local"])
def test_a_bright_and_a_dark_object_at_the_border_both_come_out(select):
    image = np.zeros((60, 80))
    image[10:30, :15], image[25:50, -20:] = 1, -1
    assert len(sl.MeaningfulBoundaries(select=select)(image)) == 2


def test_deep_nesting_pays_more_for_later_visits_and_loses_no_line():
    rings = np.abs(np.indices((1000, 1000)) - 499.5).max(axis=0) // 6
    found = sl.MeaningfulBoundaries(select="local")(rings % 2)
    assert len(found) == rings.max()
    assert found.depth.max() == rings.max() - 1
