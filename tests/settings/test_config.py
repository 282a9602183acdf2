import pytest

from gamelearn.errors import InputError
from gamelearn.settings.config import resolve, resolved_settings
from gamelearn.settings.config_file import read_config


def load(tmp_path, text, encoding="utf-8", **overrides):
    (tmp_path / "config.yaml").write_text(text, encoding)
    return resolve(read_config([tmp_path / "config.yaml"], overrides))


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        (
            "{game: {playrs: 5}}",
            "experiments.a.game.playrs: there is no such setting. Did you mean 'players'?",
        ),
        ("{gaem: {}}", "experiments.a.gaem: there is no such setting. Did you mean 'game'?"),
        ("{game: {players: many}}", "experiments.a.game.players: expected a valid integer, not 'many'."),
        ("{game: {players: 7.5}}", "experiments.a.game.players: expected a valid integer"),
        (
            "{game: {players: 5}}",
            "experiments.a.game.in_degree: 5 is not below the number of players (5). Use at most 4",
        ),
        (
            "{game: {utility: smoth}}",
            "experiments.a.game.utility: 'smoth' is not a choice. Did you mean 'smooth'?",
        ),
        (
            "{game: {}, oracle: {sigma: -1}}",
            "experiments.a.oracle.sigma: expected greater than or equal to 0",
        ),
        ("{game: {}, oracle: {sigma: .nan}}", "experiments.a.oracle.sigma: expected"),
        ("{game: [1]}", "experiments.a.game: expected settings as `key: value`"),
        ("{}", "needs one source of data"),
        ("{game: {}, table: {path: x.csv}}", "it has `game` and `table`"),
        ("{table: {}}", "experiments.a.table.path: this setting is required."),
        ("{table: {path: x.csv}, oracle: {}}", "experiments.a.oracle: this needs a generated `game`"),
        ("{game: {}, sweep: {game.playrs: [9]}}", "Did you mean 'players'?"),
        ("{game: {}, sweep: {game.players: 9}}", "experiments.a.sweep.game.players: expected a list"),
        ("{game: {}, sweep: {game.players: [50, 3]}}", "in_degree: 5 is not below the number of players (3)"),
        ("{game: {}, sweep: {game: [{}], game.players: [9]}}", "it overlaps game.players"),
        ("{game: {players: 1e9}}", "experiments.a.game.players: expected less than or equal to 1000000"),
        ("{game: {decisions: 4, order: 12}}", "experiments.a.game.order: 12 with 4 decisions"),
        (
            "{game: {players: 1e6}, oracle: {samples: 1e6}}",
            "experiments.a.oracle.samples: a replicate is limited",
        ),
        (
            f"{{game: {{}}, sweep: {{seed: {list(range(999))}, oracle.sigma: {list(range(999))}}}}}",
            "past the limit",
        ),
        ("{game: {players: 9, players: 8}}", "'players' is set twice"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_gets_one_message_with_its_key(tmp_path, experiment, message):
    with pytest.raises(InputError) as caught:
        load(tmp_path, f"experiments: {{a: {experiment}}}")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["../a", "/a", "a/b", ".", "a b", "a;b"])
def test_an_experiments_name_cannot_leave_the_workspace(name):
    with pytest.raises(InputError, match="cannot name the experiment"):
        resolve({"experiments": {name: {"game": {}}}})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_are_numbers_and_names_are_text(tmp_path, encoding):
    text = """
experiments:
  a:
    game:
    oracle: {sigma: 1e-3, samples: 1e3}
  007:
    simulator: {function: "sim.py:f", players: [007, 7, no, NA, é]}
"""
    found = load(tmp_path, text, encoding, seed=4, experiments={"a": {"game": {"players": "9"}}})
    a, simulated = found["a"][0].settings, found["007"][0].settings
    assert (a.oracle.sigma, a.oracle.samples, a.game.players, a.seed) == (0.001, 1000, 9, 4)
    assert simulated.simulator.players == ["007", "7", "no", "NA", "é"]


def test_resolved_settings_give_the_same_points(tmp_path):
    sweep = "{estimator: [{method: lasso, penalty: 1}, {method: auto}], game.players: [9, 20, 9.0], equilibria: [no, yes]}"
    points = load(tmp_path, f"experiments: {{a: {{game: {{}}, sweep: {sweep}}}}}")["a"]
    assert [point.labels["game.players"] for point in points] == [9, 9, 20, 20] * 2
    assert points[0].labels["estimator"] == "method=lasso penalty=1.0"
    again = resolve({"experiments": {"a": resolved_settings(points)}})["a"]
    assert again == points


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("sead", 1, "Did you mean 'seed'?"),
        ("Seed", 1, "Did you mean 'seed'?"),
        ("experiment", {}, "Did you mean 'experiments'?"),
        ("replicates", 3, "belongs inside an experiment"),
        ("estimater", {}, "belongs inside an experiment"),
        ("second", {"game": {}}, "belongs under `experiments`"),
    ],
)
def test_a_key_of_ours_that_is_misspelt_or_misplaced_is_not_taken_for_the_users(key, value, message):
    values = {
        "experiments": {"a": {"game": {}}},
        "threshold": 0.2,
        "plots": {"dpi": 300},
        "experiment_notes": "",
    }
    assert list(resolve(values)) == ["a"]
    with pytest.raises(InputError, match=message):
        resolve(values | {key: value})
