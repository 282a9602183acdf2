"""What a run leaves under results/."""

import shutil
import warnings

import pandas as pd
import xarray as xr

import gamelearn


def test_every_store_opens_plainly_and_matches_python(finished):
    finished.configure(
        replicates=2, equilibria={}, certificate=True, learning_curve=True, report=True
    ).snakemake()
    results = finished.root / "results/demo"
    for store in [*finished.stores(), *results.rglob("*.zarr")]:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            dataset = xr.open_zarr(store).load()
        assert set(dataset.dims) <= set(dataset.coords), store
        assert all(variable.attrs["long_name"] for variable in dataset.variables.values()), store
    samples = gamelearn.query_oracle(
        gamelearn.generate_game(players=12, in_degree=2, replicate=1), samples=300
    )
    xr.testing.assert_equal(xr.open_zarr(results / "samples/1.zarr"), samples)
    listed = pd.read_csv(results / "edges.csv").query("replicate == 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(listed, gamelearn.edges(gamelearn.learn(samples, method="lasso")))
    assert xr.open_zarr(results / "equilibria.zarr").regret.dims == ("replicate", "equilibrium", "player")
    assert pd.read_csv(results / "metrics.csv").exact_graph.tolist() == [1, 1]

    finished.snakemake("--report", "all.zip", "--cores", "1")
    shutil.unpack_archive(finished.root / "all.zip", finished.root / "all")
    assert (results / "report.html").read_bytes() in [
        path.read_bytes() for path in finished.root.glob("all/**/*.html")
    ]


def test_cores_and_blocks_change_no_bit(project):
    settings = {
        "game": {"players": 130, "in_degree": 1},
        "oracle": {"samples": 150},
        "sweep": {"estimator.method": ["lasso", "auto"]},
    }
    project.configure(**settings, blocks=1).snakemake("--cores", "2")
    whole = project.version()["contents"]
    for stage in ("estimate", "graph"):
        shutil.rmtree(project.root / "data/store" / stage)
    assert project.configure(**settings, blocks=3).made("--cores", "1")["block"] == 2 * 3
    assert project.version()["contents"] == whole


def test_a_sweep_shares_what_it_can_and_extends(project, compute):
    sweep = {"oracle.samples": [40, 300], "estimator.penalty": ["1e-1", "theory"]}
    compute(project.configure(sweep=sweep, replicates=2))
    assert [len(project.stores(stage)) for stage in ("game", "samples", "penalty", "estimate")] == [
        2,
        4,
        4,
        8,
    ]
    sweep["oracle.samples"].insert(0, 20)
    assert project.configure(sweep=sweep, replicates=2).made() == {
        "samples": 2,
        "penalty": 2,
        "estimate": 4,
        "graph": 4,
    }
    grid = xr.open_zarr(project.root / "results/demo/sweep.zarr")
    assert dict(grid.recall.sizes) == {"estimator.penalty": 2, "oracle.samples": 3, "replicate": 2}
    game = gamelearn.generate_game(players=12, in_degree=2, replicate=1)
    expected = gamelearn.score(
        gamelearn.learn(gamelearn.query_oracle(game, samples=40), method="lasso", penalty=0.1), game
    )
    assert (
        grid.precision.sel({"oracle.samples": 40, "estimator.penalty": "0.1", "replicate": 1})
        == expected.precision[0]
    )
    assert len(pd.read_csv(project.root / "results/demo/metrics.csv")) == 12
    assert "Nothing to be done" in project.snakemake("--configfile", "results/demo/config.yaml")


def test_a_users_config_replaces_the_default_and_takes_overrides(finished):
    (finished.root / "mine.yaml").write_text("experiments: {mine: {game: {players: 5}}}")
    assert "experiments.mine.game.in_degree: 5 is not below" in (
        printed := finished.snakemake("-n", "--configfile", "mine.yaml", fails=True)
    )
    assert "Traceback" not in printed
    printed = finished.snakemake(
        "-n", "--configfile", "mine.yaml", "--config", "experiments={mine: {game: {in_degree: 2}}}"
    )
    assert "experiment=mine" in printed
    assert "demo" not in printed
