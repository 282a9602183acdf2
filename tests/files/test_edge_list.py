import pytest

from gamelearn import InputError
from gamelearn.files.edge_list import read_edges, read_positions


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "graph.csv").write_text(text)
        return tmp_path / "graph.csv"

    return save


def test_names_stay_text_and_shares_are_numbers(saved):
    edges = read_edges(saved("Known edges\nSource;Target;Share\n007;NA;0,5\n\n7;007;1e-5\n007;NA;0,5\n"))
    assert edges.to_dict("list") == {"source": ["007", "7"], "target": ["NA", "007"], "share": [0.5, 1e-5]}


def test_a_graph_may_be_empty_and_exported_names_come_back(saved):
    assert read_edges(saved("source,target,share\n")).empty
    assert read_edges(saved("source,target\n'=a,b\n"))["source"].tolist() == ["=a"]


def test_a_no_break_space_makes_no_new_player(saved):
    edges = read_edges(saved("source,target\nAnn\N{NO-BREAK SPACE}Lee,b\nb,Ann Lee\n"))
    assert edges.to_dict("list") == {"source": ["Ann Lee", "b"], "target": ["b", "Ann Lee"]}


def test_a_total_is_left_out_unless_it_is_a_player(saved):
    for last in ("Total,2,1", "TOTAL,,1"):
        edges = read_edges(saved(f"source,target,share\n1,2,0.5\n2,1,0.5\n{last}\n"))
        assert edges["source"].tolist() == ["1", "2"]
    assert read_edges(saved("source,target\nTotal,Shell\n"))["source"].tolist() == ["Total"]
    assert read_positions(saved("player,x,y\nTotal,1,2\nSum,1,\n"))["player"].tolist() == ["Total"]


def test_spellings_that_are_clearly_two_players(saved):
    assert read_edges(saved("source,target\nA,a\n")).values.tolist() == [["A", "a"]]
    assert read_edges(saved("source,target\nA,b\nb,A\na,b\nb,a\n"))["source"].tolist() == list("Abab")


def test_positions(saved):
    positions = read_positions(saved("x,player,y\n1,01,-2.5\n"))
    assert positions.to_dict("records") == [{"player": "01", "x": 1, "y": -2.5}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\na,b\n", "no column 'source'"),
        ("source,target\na,b\nb,a\nA,c\n", "row 4: 'A' is 'a' in another spelling"),
        ("source,target\na,b\nc,\n", "row 3: the target is empty"),
        ("source,target,share\na,b,1\na,b,2\n", "row 3.*'a', 'b'"),
    ],
)
def test_mistakes(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_edges(saved(text))
