import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gamelearn
from gamelearn.report.plots.drawing import layout
from gamelearn.report.plots.network import Network

pytestmark = pytest.mark.filterwarnings("error")


def texts(figure):
    return [node.text for node in ElementTree.fromstring(figure._repr_svg_()).findall(".//{*}text")]


@pytest.mark.parametrize("plot", ["plot_graph", "plot_matrix", "plot_degrees", "plot_utilities"])
def test_names_stay_text_in_every_format(ring_estimate, plot, caplog):
    before = dict(mpl.rcParams)
    figure = getattr(gamelearn, plot)(ring_estimate)
    for kind in ("png", "pdf"):
        figure.savefig(io.BytesIO(), format=kind, dpi=40)
    assert all(any(name in text for text in texts(figure)) for name in ("=1+1", "$x^$", "007"))
    assert dict(mpl.rcParams) == before
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_plots_do_not_load_pyplot():
    code = "import sys, gamelearn.report.page; print('matplotlib.pyplot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_heat_map_has_the_target_across_and_the_source_upwards():
    """The payoff of b is a × b², so it is most sensitive to a at the two sides."""
    x = np.random.default_rng(0).uniform([0, -1], [4, 1], (80, 2))
    samples = gamelearn.from_arrays(
        x, np.c_[-x[:, 0], x[:, 0] * x[:, 1] ** 2], players=["a", "b"], bounds={"a": (0, 4), "b": (-1, 1)}
    )
    axes, bar = gamelearn.plot_utilities(gamelearn.learn(samples), edges=[("a", "b")]).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("action of b", "action of a")
    assert bar.get_ylim() == pytest.approx((-2, 2), abs=0.15)
    highest = axes.collections[0].get_paths()[-1].vertices
    assert np.abs(highest[:, 0]).min() > 0.8 and highest[:, 1].min() > 3.5


def test_false_and_missed_edges_are_those_of_the_score():
    truth, other = (gamelearn.generate_game(players=8, in_degree=3, seed=seed) for seed in (0, 1))
    kinds, score = (
        Network.of(other, truth).edges["kind"].value_counts(),
        gamelearn.score(other, truth).iloc[0],
    )
    assert kinds.to_dict() == {
        "found": score["found_edges"],
        "false": score["false_edges"],
        "missed": score["true_edges"] - score["found_edges"],
    }
    assert {"false edge", "missed edge"} <= set(texts(gamelearn.plot_graph(other, truth=truth)))


def test_a_matrix_has_targets_in_rows_and_sums_blocks_when_large():
    for players, block in ((40, 1), (450, 3)):
        game = gamelearn.generate_game(players=players, in_degree=2, utility="linear_quadratic")
        cells = gamelearn.plot_matrix(game).axes[0].images[0].get_array().filled(0)
        received = game["strength"].values[0].sum(axis=1).reshape(-1, block).sum(axis=1)
        np.testing.assert_allclose(cells.sum(axis=1), received)
    assert "Matrix of strengths" in texts(gamelearn.plot_graph(game))


def test_players_are_drawn_at_their_positions_whatever_the_order(ring_estimate, odd_names):
    positions = pd.DataFrame({"player": odd_names, "x": np.arange(10) ** 2, "y": 5 * np.arange(10)})
    nodes = gamelearn.plot_graph(ring_estimate, positions=positions[::-1]).axes[0].collections[-1]
    dots = np.mean(nodes.get_segments(), axis=1)
    scale = (dots[-1, 0] - dots[0, 0]) / 81
    np.testing.assert_allclose(dots - dots[0], scale * positions[["x", "y"]], atol=1e-9)
    with pytest.raises(gamelearn.InputError, match="none for 007"):
        gamelearn.plot_graph(ring_estimate, positions=positions.drop(3))


def test_a_layout_keeps_neighbours_near_and_nobody_on_top_of_another():
    chain = np.arange(30)
    ring = pd.DataFrame({"source": chain, "target": (chain + 1) % 30})
    points = layout(Network(np.arange(40), np.zeros(40, bool), ring))  # with ten players alone
    distance = np.linalg.norm(points[:, None] - points, axis=-1)
    assert distance[chain, (chain + 1) % 30].mean() < distance.mean() / 2.5
    assert distance[np.triu_indices(40, 1)].min() > 0.08


def test_sweep_curves_are_means_over_replicates():
    values = np.random.default_rng(0).random((3, 2, 4))
    coords = {"oracle.samples": [400, 100, 200], "game.utility": ["smooth", "sparse"], "replicate": range(4)}
    sweep = xr.Dataset(dict.fromkeys(["edges", "recall"], (list(coords), values)), coords)
    (axes,) = gamelearn.plot_sweep(sweep).axes
    assert [line.get_label() for line in axes.lines] == ["smooth", "sparse"]
    np.testing.assert_allclose(
        axes.lines[1].get_xydata().T, [[100, 200, 400], values[[1, 2, 0], 1].mean(axis=1)]
    )
    with pytest.raises(gamelearn.InputError, match="no 'recal'"):
        gamelearn.plot_sweep(sweep, metrics="recal")


def test_equilibria_are_drawn_where_they_are():
    play = gamelearn.equilibria(gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic"))
    actions, payoffs = (axes.lines[0].get_xdata() for axes in gamelearn.plot_equilibria(play).axes)
    np.testing.assert_array_equal(actions, play["action"][0, 0, :, 0])
    np.testing.assert_array_equal(payoffs, play["payoff"][0, 0])


@pytest.mark.parametrize("plot", [name for name in gamelearn.__all__ if name.startswith("plot_")])
def test_the_wrong_dataset_is_refused(ring, plot):
    for wrong in (ring, "estimate.zarr"):
        with pytest.raises(gamelearn.InputError, match="Expected"):
            getattr(gamelearn, plot)(wrong)
