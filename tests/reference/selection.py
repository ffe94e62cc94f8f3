"""Maximal and local selection, straight from the tree."""

import math
from itertools import compress

import numpy as np
import shapely

from reference.lines import parents


def sections(lines):
    """The monotone sections of the tree of these lines, each from the outside in."""
    parent = parents(lines)
    children = {line: [other for other in lines if parent[other] is line] for line in lines}

    def goes_on(line):
        below = children[line] if line else []
        return len(below) == 1 and below[0].interior[1] == line.interior[1]

    found = [[line] for line in lines if not goes_on(parent[line])]
    for section in found:
        while goes_on(section[-1]):
            section += children[section[-1]]
    return found


def side_by_side(line, other):
    if line.closed or other.closed:
        return False
    reach = 1 + min(len(line.sides), len(other.sides)) / 4
    ends = [[np.mean(each.sides[end], axis=0) for each in (line, other)] for end in (0, -1)]
    return all(math.dist(*pair) <= reach for pair in ends)


def total_maximal(log10_nfa):
    """Equation 9, among the open lines if there are any."""
    rivals = [line for line in log10_nfa if not line.closed] or list(log10_nfa)
    return [
        line
        for line in rivals
        if all(log10_nfa[line] < log10_nfa[other] for other in rivals if line.encloses(other))
        and all(log10_nfa[line] <= log10_nfa[other] for other in rivals if other.encloses(line))
    ]


def local_search(lines, gradient, eps, retiring):
    """The kept lines and their log10 NFA. `retiring(winner, meaningful)` gives a winner's
    stand-in and the lines that leave play with it."""

    def inside(line, cells):
        centres = np.reshape([gradient.centre(cell) for cell in cells], (-1, 2))
        return set(compress(cells, shapely.intersects_xy(line.interior[0], centres)))

    kept, regions = {}, [(lines, set(gradient.of))] if lines else []
    while regions:
        playing, cells = regions.pop()
        tests, counted = math.log10(100 * len(lines)), cells & set(gradient.counted)
        scores = {line: tests - gradient.contrast(line, region=counted) for line in playing}
        meaningful = {line: score for line, score in scores.items() if score < math.log10(eps)}
        winners = dict(retiring(winner, meaningful) for winner in total_maximal(meaningful))
        large = [line for line in winners if len(inside(line, gradient.of)) >= len(cells) / 16]
        for line in large or winners:
            kept[line] = meaningful[line]
            playing = [other for other in playing if other not in winners[line]]
            regions.append(([x for x in playing if line.encloses(x)], inside(line, cells)))
            playing = [other for other in playing if not line.encloses(other)]
            cells = cells - inside(line, cells)
        if winners:
            regions.append((playing, cells))
    return kept
