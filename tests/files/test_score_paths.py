import pandas as pd
import pytest

from gamelearn import InputError, edges, generate_game, query_oracle, score

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of zarr, about its metadata
GAME = generate_game(players=4, in_degree=1)


def test_score_takes_paths(tmp_path):
    GAME.to_zarr(tmp_path / "game.zarr")
    edges(GAME)[1:].to_csv(tmp_path / "edges.csv")
    assert score(GAME, tmp_path / "edges.csv").loc[0, ["precision", "recall"]].tolist() == [0.75, 1]
    pd.testing.assert_frame_equal(score(*[str(tmp_path / "game.zarr")] * 2), score(GAME, GAME))
    with pytest.raises(InputError, match="estimate: expected a dataset"):
        score(tmp_path / "edges.csv", GAME)


def test_the_oracle_says_that_it_takes_no_path():
    with pytest.raises(InputError, match="game: expected a dataset, not a path"):
        query_oracle("game.zarr")


@pytest.mark.parametrize("truth", [None, [("0", "1")], pd.DataFrame({"from": ["0"], "to": ["1"]})])
def test_score_names_a_truth_of_the_wrong_kind(truth):
    with pytest.raises(InputError, match="truth: expected a game, or a table"):
        score(GAME, truth)
