"""The paper's theorems, checked by enumerating the paths of small graphs."""

from itertools import pairwise

import numpy as np
import pytest
import sureline as sl
from hypothesis import given, settings
from reference.edgel_graphs import Theory, arcs_of, gaps_between
from support import graphs
from support.graphs import KINDS, SCALE_CHANGE, generators

each_kind = pytest.mark.parametrize("kind", KINDS)
each_space = pytest.mark.parametrize("scale_space", [False, True])
RULES = ("greedy", "published")
BELOW_ONE = 1 - 1e-9


@each_kind
@settings(max_examples=100)
@given(rng=generators)
def test_theorem_1_and_proposition_2(kind, rng):
    graph = kind(rng)
    for rule in RULES:
        compressed = graph.compress(rule=rule)
        assert Theory(graph.edgels).worst_ratio(arcs_of(compressed)) < BELOW_ONE
        assert compressed.is_compressible()


@each_kind
@settings(max_examples=100)
@given(rng=generators)
def test_theorem_3(kind, rng):
    graph = kind(rng, scale_space=True)
    for rule in RULES:
        compressed = graph.compress(scale_space=True, rule=rule)
        assert Theory(graph.edgels).worst_ratio(arcs_of(compressed)) < BELOW_ONE
        assert compressed.is_compressible(scale_space=True)


@each_kind
@each_space
@settings(max_examples=30)
@given(rng=generators)
def test_propositions_3_and_4(kind, scale_space, rng):
    """An arc that is likelier than all it diverges with is kept; as published, no other is."""
    graph = kind(rng, scale_space)
    theory, arcs = Theory(graph.edgels), arcs_of(graph)
    pairs = theory.conflicts(arcs, scale_space)
    assert graph.divergent_pairs(scale_space).tolist() == pairs
    assert graph.is_compressible(scale_space) == (not pairs)

    phi = [theory.likelihoods(arc)[0] for arc in arcs]
    beaten = {a for pair in pairs for a, b in (pair, pair[::-1]) if phi[a] <= phi[b]}
    unbeaten = [arc for index, arc in enumerate(arcs) if index not in beaten]
    assert arcs_of(graph.compress(scale_space, "published")) == unbeaten
    kept = arcs_of(graph.compress(scale_space))
    assert set(kept) >= set(unbeaten)
    assert kept == theory.greedy(arcs, lambda a, b: theory.conflict(a, b, scale_space))


@each_space
@settings(max_examples=100)
@given(rng=generators)
def test_lemmas_1_and_2(scale_space, rng):
    """Compression keeps the arcs that cover the x axis, at scale 0, if the likelihood is lower in
    the places that the lemmas name. Everywhere else it is higher."""
    width, longest, scale_width, s0 = 1.0, 2.5, 1.0, 0.05
    x0, theta0, theta1 = 0.2, 0.2, 0.5
    x1, s1 = 0.99 * width * np.cos(theta1) / 2, 0.99 * (scale_width - SCALE_CHANGE - s0)
    x2, s2 = x1 + 1.01 * longest, 1.01 * (scale_width + SCALE_CHANGE + s0)
    true = rng.uniform([0, -x0, -theta0, -s0], [6, x0, theta0, s0], (8, 4))
    spreads = rng.choice([0.3, 1], (28, 4)) * [0, 1.5, 1, 2 * scale_space]
    others = rng.normal(0, spreads) + np.outer(rng.uniform(0, 6, 28), [1, 0, 0, 0])
    x, y, theta, scale = np.concatenate([true, others]).T

    covers = (abs(y) < x0) & (abs(theta) < theta0) & (abs(scale) < s0)
    astray = np.where(abs(y) < x1, abs(theta) >= theta1, abs(y) <= x2)
    is_lower = (astray | (abs(scale) >= s1)) & (abs(scale) <= s2)
    likelihood = np.select([covers, is_lower], [1, 0], 2) + rng.random(len(x))
    edgels = sl.Edgels(
        np.column_stack([x, y]),
        theta,
        width=width,
        scale=scale,
        scale_width=scale_width,
        likelihood=likelihood,
    )
    graph = graphs.linked(edgels, longest=longest)
    covering = {arc for arc in arcs_of(graph) if covers[list(arc)].all()}
    assert covering
    for rule in RULES:
        assert covering <= set(arcs_of(graph.compress(scale_space, rule)))


@each_kind
@each_space
@settings(max_examples=50)
@given(rng=generators)
def test_the_covering_bound_behind_theorem_2(kind, scale_space, rng):
    """Every walk, however it winds round cycles, is within W of a single path of the cover."""
    graph = kind(rng, scale_space).compress(scale_space)
    arcs, cover = arcs_of(graph), graph.cover()
    if not arcs:
        assert not len(cover)
        return
    edgel_at = {tuple(point): index for index, point in enumerate(graph.edgels.xy.tolist())}
    gaps, covering = gaps_between(graph.edgels.xy, arcs), {arc: set() for arc in arcs}
    for number, path in enumerate(cover):
        vertices = [edgel_at[tuple(point)] for point in path.xy.tolist()]
        assert path.closed == (vertices[0] == vertices[-1])
        steps = [arcs.index(step) for step in pairwise(vertices)]
        for arc, gap in zip(arcs, gaps[:, :, steps].min(axis=2).max(axis=1), strict=True):
            covering[arc] |= {number} if gap < graph.edgels.width.max() else set()

    # A walk matters only by its last edgel and the paths that cover it.
    walks, seen = {(arc[1], frozenset(covering[arc])) for arc in arcs}, set()
    while walks:
        assert all(paths for _, paths in walks)
        seen |= walks
        walks = {(a[1], paths & covering[a]) for end, paths in walks for a in arcs if a[0] == end}
        walks -= seen


def test_cycles_come_out_closed():
    rings = [graphs.ring(np.random.default_rng(seed)).compress() for seed in range(60)]
    has_cycle = []
    for ring in rings:
        steps = np.zeros((len(ring.edgels),) * 2)
        steps[tuple(ring.arcs.T)] = 1
        has_cycle.append(np.linalg.matrix_power(steps, len(steps)).any())
    assert sum(has_cycle) >= 10
    assert [ring.cover().closed.any() for ring in rings] == has_cycle


FAULTS = {
    "no compression": (graphs.strip, lambda t, a, b: False),
    "arcs that share an edgel are skipped": (
        graphs.strip,
        lambda t, a, b: not {*a} & {*b} and t.conflict(a, b),
    ),
    "divergence is tested one way": (graphs.wide, lambda t, a, b: t.diverges_in_space(a, b)),
    "touching is not counted": (
        graphs.lattice,
        lambda t, a, b: t.diverges_in_space(a, b, False) or t.diverges_in_space(b, a, False),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_of_theorem_1_reveals_a_faulty_compression(fault):
    kind, conflict = FAULTS[fault]

    def ratio(seed):
        graph = kind(np.random.default_rng(seed))
        theory = Theory(graph.edgels)
        return theory.worst_ratio(theory.greedy(arcs_of(graph), lambda *p: conflict(theory, *p)))

    assert any(ratio(seed) >= BELOW_ONE for seed in range(100))


def test_theorem_1_needs_regular_paths():
    rings = (graphs.ring(np.random.default_rng(seed)).compress() for seed in range(100))
    assert any(Theory(g.edgels).worst_ratio(arcs_of(g), regular=False) > 1 for g in rings)


def test_theorem_3_needs_condition_43():
    """Two paths drift apart in scale while they run together, and then part and meet again."""
    aside = np.array([0, 0, 0, 1, 2, 1, 0, 0, 0]) * 1.0
    scale = np.array([0.4, 0.8, 1.2, 1.2, 1.2, 1.2, 1.2, 0.8, 0.4])
    x = 3.0 * np.arange(1, 10)
    xy = [(0, 0), *zip(x, aside, strict=True), *zip(x, -aside, strict=True), (30, 0)]
    edgels = sl.Edgels(xy, 0, scale=[0, *scale, *-scale, 0], scale_width=1)
    arcs = [*pairwise([*range(10), 19]), *pairwise([0, *range(10, 20)])]
    theory, graph = Theory(edgels), sl.EdgelGraph(edgels, arcs)
    assert not any(theory.breaks_42(a, b) for a in arcs for b in arcs)
    assert theory.worst_ratio(arcs) > 1
    assert not graph.is_compressible(scale_space=True)
    assert theory.worst_ratio(arcs_of(graph.compress(scale_space=True))) < 1
