import networkx as nx
import numpy as np
import pytest

from gamelearn import InputError, edges, generate_game
from gamelearn.games.graphs import GRAPHS


def draw(family, players, degree, seed=0):
    return GRAPHS[family](players, degree, np.random.default_rng(seed))


def undirected(source):
    return nx.Graph((i, int(j)) for i, row in enumerate(source) for j in row)


@pytest.mark.parametrize("family", GRAPHS)
def test_every_player_has_its_degree_with_no_loop_or_repeat(family):
    for players in (2, 3, 4, 7, 16, 17):
        for degree in range(1, players):
            source = draw(family, players, degree)
            assert source.shape == (players, degree)
            for i, row in enumerate(source):
                assert len(set(row) & set(range(players)) - {i}) == degree


def test_random_sources_are_equally_likely():
    counts = np.zeros((6, 6))
    for seed in range(600):
        counts[np.arange(6)[:, None], draw("random", 6, 2, seed)] += 1
    assert np.abs(counts[~np.eye(6, dtype=bool)] / 600 - 2 / 5).max() < 0.07


def test_scale_free_out_degrees_have_a_power_tail():
    out = np.bincount(draw("scale_free", 5000, 3).ravel()) + 3
    for k in (6, 12, 24):  # Barabási-Albert: P(degree ≥ k) = m(m+1) / (k(k+1))
        assert np.mean(out >= k) * len(out) / 5000 == pytest.approx(12 / (k * (k + 1)), rel=0.2)


def test_small_world_is_clustered_and_has_short_paths():
    graph, ring = undirected(draw("small_world", 200, 6)), nx.watts_strogatz_graph(200, 6, 0)
    assert nx.average_clustering(graph) > 0.6 * nx.average_clustering(ring)
    assert nx.average_shortest_path_length(graph) < 0.3 * nx.average_shortest_path_length(ring)


def test_lattice_neighbours_are_those_of_a_grid():
    assert set(draw("lattice", 25, 4)[12]) == {7, 11, 13, 17}
    assert set(draw("lattice", 25, 8)[12]) == {6, 7, 8, 11, 13, 16, 17, 18}


def test_an_edge_list_gives_exactly_its_edges(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("source,target\nb,a\nc,a\nc,a\na,c\nd,d\n007,c\n")
    found = edges(generate_game(edges=str(path)))
    assert sorted(zip(found.source, found.target, strict=True)) == [
        ("007", "c"),
        ("a", "c"),
        ("b", "a"),
        ("c", "a"),
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"players": 5, "in_degree": 5}, "in_degree"),
        ({"graph": "latice"}, "lattice"),
        ({"players": 10**6, "in_degree": 1000}, "limit"),
        ({"tail": 0.5, "order": 4}, "tail"),
    ],
)
def test_impossible_games_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        generate_game(**settings)
