"""The paper's definitions, written slowly and directly, with exact arithmetic."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

import numpy as np


def _side(a, b, p):
    area = (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])
    if abs(area) < 1e-6:
        a, b, p = ([Fraction(v) for v in point] for point in (a, b, p))
        area = (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])
    return (area > 0) - (area < 0)


def meet(first, second, touching=True):
    """Whether two closed segments share a point."""
    (a, b), (c, d) = first, second
    for k in 0, 1:
        if max(a[k], b[k]) < min(c[k], d[k]) or max(c[k], d[k]) < min(a[k], b[k]):
            return False
    worst = max(_side(a, b, c) * _side(a, b, d), _side(c, d, a) * _side(c, d, b))
    return worst <= 0 if touching else worst < 0


def _inside(corners, point):
    edges = list(pairwise([*corners, corners[0]]))
    winding = sum(
        (a[1] <= point[1] < b[1] and _side(a, b, point) > 0)
        - (b[1] <= point[1] < a[1] and _side(a, b, point) < 0)
        for a, b in edges
    )
    return winding != 0 or any(meet(edge, (point, point)) for edge in edges)


class Theory:
    """The relations between arcs on some edgels. An arc is a pair of indices."""

    def __init__(self, edgels):
        self.edgels, self.p = edgels, [tuple(point) for point in edgels.xy.tolist()]
        self.tangent = [(math.cos(theta), math.sin(theta)) for theta in edgels.theta]
        self.tau = [
            ((x + w * ty, y - w * tx), (x - w * ty, y + w * tx))
            for (x, y), (tx, ty), w in zip(self.p, self.tangent, edgels.width.tolist(), strict=True)
        ]
        self.scale, self.scale_width = edgels.scale.tolist(), edgels.scale_width.tolist()

    def is_valid(self, arc, widest_turn, longest, scale_change):
        """Definition 1."""
        (i, j), (dx, dy) = arc, np.subtract(self.p[arc[1]], self.p[arc[0]])
        return (
            math.hypot(dx, dy) < longest
            and all(dx * self.tangent[k][0] + dy * self.tangent[k][1] > 1e-9 for k in arc)
            and np.dot(self.tangent[i], self.tangent[j]) >= math.cos(widest_turn)
            and abs(self.scale[i] - self.scale[j]) <= scale_change
            and not meet(self.tau[i], self.tau[j])
        )

    def chord(self, arc):
        return self.p[arc[0]], self.p[arc[1]]

    def diverges_in_space(self, arc, other, touching=True):
        sides = zip(self.tau[other[0]], self.tau[other[1]], strict=True)
        return any(meet(self.chord(arc), side, touching) for side in sides)

    def overlaps_in_space(self, arc, other):
        first, second = self.tau[other[0]], self.tau[other[1]]
        region = [first[0], second[0], second[1], first[1]]
        return any(_inside(region, end) for end in self.chord(arc)) or (
            meet(self.chord(arc), first) and meet(self.chord(arc), second)
        )

    def _scales(self, arc, side):
        return sorted(self.scale[end] + side * self.scale_width[end] for end in arc)

    def diverges_in_scale(self, arc, other):
        low, high = self._scales(arc, 0)
        return any(a <= high and low <= b for a, b in (self._scales(other, s) for s in (-1, 1)))

    def overlaps_in_scale(self, arc, other):
        low, high = self._scales(arc, 0)
        return self._scales(other, -1)[0] <= low and high <= self._scales(other, 1)[1]

    def breaks_42(self, arc, other):
        return self.overlaps_in_scale(arc, other) and self.diverges_in_space(arc, other)

    def breaks_43(self, arc, other):
        return self.diverges_in_scale(arc, other) and self.overlaps_in_space(arc, other)

    def conflict(self, a, b, scale_space=False):
        """Whether `b` is in div(a): equation 21, or 45 and 46."""
        rules = (self.breaks_42, self.breaks_43) if scale_space else (self.diverges_in_space,)
        return any(rule(a, b) or rule(b, a) for rule in rules)

    def likelihoods(self, arc):
        """The first is φ of equation 22."""
        return sorted(self.edgels.likelihood[list(arc)].tolist())

    def greedy(self, arcs, conflict):
        kept = []
        for arc in sorted(arcs, key=self.likelihoods, reverse=True):
            if not any(conflict(arc, other) for other in kept):
                kept.append(arc)
        return [arc for arc in arcs if arc in kept]

    def paths(self, arcs, regular=True):
        """Every path that repeats no edgel; if `regular`, only those of Definition 2."""
        crosses = cache(lambda arc, edgel: meet(self.chord(arc), self.tau[edgel]))
        cross = cache(lambda a, b: meet(self.chord(a), self.chord(b)))

        def stays_regular(path, arc):
            steps = list(pairwise(path))
            return not (
                any(crosses(arc, edgel) for edgel in path[:-1])
                or any(crosses(step, arc[1]) for step in steps)
                or any(cross(step, arc) for step in steps[:-1])
            )

        pending = list(arcs)
        while pending:
            yield (path := pending.pop())
            onward = (arc for arc in arcs if arc[0] == path[-1] and arc[1] not in path)
            pending += [(*path, a[1]) for a in onward if not regular or stays_regular(path, a)]

    def worst_ratio(self, arcs, regular=True):
        """Over paths with the same ends, their greatest distance over the bound of Theorem 1."""
        if not arcs:
            return 0.0
        gaps, number = gaps_between(self.edgels.xy, arcs), {arc: k for k, arc in enumerate(arcs)}
        by_ends, worst = {}, 0.0
        for path in self.paths(arcs, regular):
            by_ends.setdefault((path[0], path[-1]), []).append(path)
        for paths in (paths for paths in by_ends.values() if len(paths) > 1):
            steps = [[number[step] for step in pairwise(path)] for path in paths]
            # How far each arc strays from each path, and then each path from each.
            strays = np.array([gaps[:, :, own].min(axis=2).max(axis=1) for own in steps])
            apart = np.array([strays[:, own].max(axis=1) for own in steps])
            widths = np.array([self.edgels.width[list(path)].max() for path in paths])
            worst = max(worst, (apart / np.minimum.outer(widths, widths)).max())
        return worst

    def conflicts(self, arcs, scale_space):
        pairs = combinations(range(len(arcs)), 2)
        return [[a, b] for a, b in pairs if self.conflict(arcs[a], arcs[b], scale_space)]


def gaps_between(xy, arcs):
    """The distance of each of 17 points on each arc to each arc."""
    starts, ends = (xy @ [1, 1j])[np.array(arcs).T]
    away = np.linspace(starts, ends, 17).T[..., None] - starts
    return np.abs(away - np.clip((away / (ends - starts)).real, 0, 1) * (ends - starts))


def arcs_of(graph):
    return [tuple(arc) for arc in graph.arcs.tolist()]
