"""`EdgelGraph` as users meet it."""

import pickle

import numpy as np
import pytest
import sureline as sl
from reference.edgel_graphs import Theory, arcs_of
from skimage import data
from sureline.scenes import Disc, Line, Scene, directed_hausdorff

ROW = [(0, 0), (1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("xy", "attributes", "arcs", "cause"),
    [
        ([(0, 0), (np.nan, 0)], {}, [], "edgel 1 .* position"),
        (ROW, {"theta": [0, 0, np.inf]}, [], "edgel 2 .* theta"),
        (ROW, {"width": 0}, [], "edgel 0 .* width"),
        (ROW, {"scale": np.nan}, [], "scale"),
        (ROW, {"likelihood": np.nan}, [], "likelihood"),
        (ROW, {"width": [1, 1]}, [], "one for each of 3"),
        (ROW, {}, [(0, 1), (1, 3)], "arc 1 is out of range"),
        (ROW, {}, [(-1, 1)], "arc 0 is out of range"),
        (ROW, {}, [(0, 1, 2)], r"shape \(m, 2\)"),
        (ROW, {}, [(1, 0)], "condition 8"),
        (ROW, {}, [(1, 1)], "condition 8"),
        (ROW, {"theta": [1, -1, 0]}, [(0, 1)], "condition 11"),
        (ROW, {"scale": [0, 1.5, 0]}, [(0, 1)], "condition 6"),
    ],
)
def test_an_invalid_graph_is_refused_by_name(xy, attributes, arcs, cause):
    with pytest.raises(ValueError, match=cause):
        sl.EdgelGraph(sl.Edgels(xy, **{"theta": 0} | attributes), arcs)


def test_wrong_types_and_choices_are_refused_by_name():
    edgels = sl.Edgels(ROW, 0)
    with pytest.raises(TypeError, match="whole indices"):
        sl.EdgelGraph(edgels, [(0.0, 1.0)])
    with pytest.raises(TypeError, match="Edgels"):
        sl.EdgelGraph(ROW, [])
    with pytest.raises(TypeError, match="colour"):
        sl.Edgels(ROW, 0, colour=1)
    with pytest.raises(ValueError, match="rule"):
        sl.EdgelGraph(edgels, []).compress(rule="best")


def test_empty_graphs_go_through_every_stage():
    for graph in sl.EdgelGraph(sl.Edgels([], []), []), sl.EdgelGraph.from_image(np.ones((9, 9))):
        assert graph.is_compressible()
        assert graph.compress().arcs.shape == (0, 2)
        assert not len(graph.cover())


@pytest.mark.parametrize("name", ["camera", "astronaut"])
def test_a_photograph_gives_a_valid_graph_that_compresses(name):
    graph = sl.EdgelGraph.from_image(getattr(data, name)())
    assert len(sl.EdgelGraph(graph.edgels, graph.arcs).arcs) > 10_000
    turns = np.diff(graph.edgels.theta[graph.arcs])
    assert np.cos(turns).min() >= 0.5
    for scale_space in False, True:
        assert not graph.is_compressible(scale_space)
        assert graph.compress(scale_space).is_compressible(scale_space)


@pytest.mark.parametrize("scale_space", [False, True])
def test_the_spatial_index_misses_no_pair(scale_space):
    graph = sl.EdgelGraph.from_image(data.camera()[130:190, 230:300])
    expected = Theory(graph.edgels).conflicts(arcs_of(graph), scale_space)
    assert len(expected) > 20
    assert graph.divergent_pairs(scale_space).tolist() == expected


@pytest.mark.parametrize("blur", [0.8, 2, 4])
def test_edgels_measure_their_edge(blur):
    line = Line((40, 40), 0.4, contrast=120, blur=blur)
    edgels = sl.EdgelGraph.from_image(Scene((80, 80), [line], 30, noise=1).render(0)).edgels
    across = (edgels.xy - 40) @ [-np.sin(0.4), np.cos(0.4)]
    assert np.mean(abs(across) < 0.2) > 0.9
    measured = {"theta": 0.4, "blur": blur, "dark": 30, "bright": 150, "contrast": 120}
    for name, value in measured.items():
        assert np.median(getattr(edgels, name)) == pytest.approx(value, rel=0.04), name
    assert np.median(edgels.residual * edgels.window / 2) == pytest.approx(1, rel=0.3)


@pytest.mark.parametrize("blur", [1, 2])
def test_theorem_2_holds_in_nearly_all_scenes_at_snr_10(blur):
    rng, covered = np.random.default_rng(blur), []
    for _ in range(40):
        line = Line((16, 48), rng.uniform(1.4, 1.75), blur=blur)
        scene = Scene((96, 96), [line, Disc(rng.uniform(60, 64, 2), 22, blur=blur)], noise=10)
        cover = sl.EdgelGraph.from_image(scene.render(rng)).compress().cover()
        long = cover[cover.length > 80]
        gaps = [
            min((directed_hausdorff(t.xy[::4], p.xy, tolerance=0.1) for p in long), default=9)
            for t in scene.curves()
        ]
        covered.append(max(gaps) < 0.75 + 0.75)
    assert np.mean(covered) >= 0.95


def test_a_graph_is_immutable_and_pickles():
    graph = sl.EdgelGraph.from_image(data.coins()[:80, :80])
    copy = pickle.loads(pickle.dumps(graph))
    assert np.array_equal(copy.cover().points, graph.cover().points)
    for array in copy.arcs, copy.edgels.xy, graph.edgels[:5].theta:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_plot_draws_every_arc_and_edgel():
    from matplotlib.figure import Figure

    graph = sl.EdgelGraph.from_image(data.coins()[:80, :80])
    ax = graph.plot(Figure().add_subplot())
    drawn = [len(collection.get_segments()) for collection in ax.collections[-2:]]
    assert drawn == [len(graph.arcs), len(graph.edgels)]
