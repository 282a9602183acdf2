import csv

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gamelearn
from gamelearn.files.escapes import protect, unprotect
from gamelearn.graph.export import write_csv
from gamelearn.model.schema import join


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_networkx_has_every_player_and_edges_run_from_actor_to_affected():
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, (150, 3))
    y = random.normal(0, 0.05, x.shape)
    y[:, 1] += 2 * x[:, 0]
    estimate = gamelearn.learn(gamelearn.from_arrays(x, y, players=["a", "b", "alone"]))
    graph = gamelearn.to_networkx(estimate)
    assert dict(graph.nodes(data="status")) == {"a": "no neighbors", "b": "fitted", "alone": "no neighbors"}
    assert list(graph.edges) == [("a", "b")]
    assert graph["a"]["b"]["strength"] == pytest.approx(2 / np.sqrt(3), rel=0.15)


def test_graphml_reads_back_as_the_networkx_graph(ring_estimate, odd_names, tmp_path):
    gamelearn.write_graphml(ring_estimate, tmp_path / "graph.graphml")
    read, graph = nx.read_graphml(tmp_path / "graph.graphml"), gamelearn.to_networkx(ring_estimate)
    assert list(graph) == odd_names
    graph = nx.relabel_nodes(graph, {"bell\x07\x1b[31m": r"bell\x07\x1b[31m"})

    def present(data):
        return {key: value for key, value in data.items() if value == value and value != ""}

    assert read.is_directed() and len(read.edges) == len(odd_names)
    assert dict(read.nodes(data=True)) == {node: present(data) for node, data in graph.nodes(data=True)}
    assert dict(read.edges) == {edge: present(data) for edge, data in graph.edges.items()}


def test_graphml_keeps_respelled_and_isolated_players_apart(tmp_path):
    players = ["a\x01", r"a\x01", "tab\there", "two\r\nlines", " "]
    game = gamelearn.generate_game(players=5, in_degree=0).assign_coords(player=np.array(players, object))
    gamelearn.write_graphml(game, tmp_path / "graph.graphml")
    assert list(nx.read_graphml(tmp_path / "graph.graphml")) == [r"a\x01_", *players[1:]]


def test_a_replicate_is_chosen_by_its_label():
    games = [gamelearn.generate_game(players=8, in_degree=2, replicate=number) for number in (3, 4)]
    both = join(games, "replicate")
    assert set(gamelearn.to_networkx(both, replicate=4).edges) == set(gamelearn.to_networkx(games[1]).edges)
    assert set(gamelearn.to_networkx(both).edges) != set(gamelearn.to_networkx(games[1]).edges)
    with pytest.raises(gamelearn.InputError, match="there is no 0"):
        gamelearn.to_networkx(both, replicate=0)


def test_ordinary_tables_are_written_plainly(tmp_path):
    table = pd.DataFrame(
        {"source": ["T01", "NA", "-1", "a-b", "O'Hare"], "strength": [-0.5, 1e-9, np.nan, 2, 3]}
    )
    write_csv(table, tmp_path / "edges.csv")
    assert (
        tmp_path / "edges.csv"
    ).read_bytes() == b"source,strength\nT01,-0.5\nNA,1e-09\n-1,\na-b,2.0\nO'Hare,3.0\n"


def test_no_cell_is_a_formula(odd_names, tmp_path):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\t=1", "\r=1", "'=1"]
    harmless = [name for name in odd_names if name not in formulas] + ["a;=1"]
    write_csv(pd.DataFrame({"source": formulas + harmless, "strength": -0.5}), tmp_path / "edges.csv")
    expected = [f"'{name}" for name in formulas] + harmless
    assert cells(tmp_path / "edges.csv") == [["source", "strength"], *([name, "-0.5"] for name in expected)]
    text = (tmp_path / "edges.csv").read_text("utf-8")
    assert text.startswith("\ufeffsource,strength\n") and '"007",-0.5' in text and '"a;=1",-0.5' in text


@settings(derandomize=True, max_examples=300)
@given(st.text("'=+-@1. \ta", max_size=5))
def test_protection_can_be_undone(name):
    assert unprotect(protect(name)) == name
    assert not protect(name).lstrip().startswith(("=", "@"))
