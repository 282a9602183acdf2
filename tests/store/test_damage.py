import json

import numpy as np
import pytest
import xarray as xr
import zarr

import gamelearn
from gamelearn.errors import DamageError, InputError
from gamelearn.estimate.learn import fit_block, pool
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.store import datasets, integrity

CHUNK = "payoff/c/0/0/0"


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def truncate(path):
    path.write_bytes(path.read_bytes()[:150])


def overwrite(store):
    zarr.open_array(store / "payoff", mode="r+")[0, 0, 0] = 1.0


DAMAGE = {
    "deleted chunk": lambda store: (store / CHUNK).unlink(),
    "flipped byte": lambda store: flip(store / CHUNK),
    "truncated metadata": lambda store: truncate(store / "zarr.json"),
    "altered metadata": lambda store: flip(store / "zarr.json"),
    "truncated checksums": lambda store: truncate(store / "SHA256SUMS"),
    "written into": overwrite,
}


@pytest.fixture
def samples():
    return gamelearn.query_oracle(gamelearn.generate_game(players=130, in_degree=1), samples=80)


@pytest.fixture
def damage(cli, capsys):
    """What `verify` prints if it fails, and else nothing."""

    def verify(project):
        try:
            assert "intact" in cli(project.root, "verify")
        except SystemExit as failure:
            assert "problem(s)" in failure.code
            return capsys.readouterr().out
        return ""

    return verify


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_reader_notices(tmp_path, samples, kind):
    store = tmp_path / "samples.zarr"
    datasets.write(store, samples, {})
    xr.testing.assert_equal(datasets.read(store), samples)
    DAMAGE[kind](store)
    with pytest.raises(DamageError):
        datasets.read(store).load()
    with pytest.raises(DamageError):
        integrity.check(store)


def test_verify_fails_and_the_pipeline_rebuilds(finished, damage):
    (game,), (samples,), (graph,) = map(finished.stores, ("game", "samples", "graph"))
    (samples / CHUNK).unlink()
    flip(game / "coefficient/c/0/0/0/0")
    truncate(graph / "zarr.json")
    printed = damage(finished)
    assert all(store.name in printed for store in (game, samples, graph))
    assert finished.made() == {"game": 1, "samples": 1, "graph": 1}
    assert not damage(finished)


def test_writing_through_results_never_reaches_the_store(finished, damage):
    shown = finished.root / "results/demo/samples/0.zarr"
    before = xr.open_zarr(shown).load()
    overwrite(shown)
    assert "results/demo" in damage(finished)
    assert finished.made() == {}
    xr.testing.assert_identical(xr.open_zarr(shown), before)


def test_a_job_that_meets_damage_stops_and_the_next_run_mends_it(finished, damage):
    (store,) = finished.stores("samples")
    flip(store / CHUNK)
    finished.configure(sweep={"oracle.samples": [300, 50]}, estimator={"method": "lasso", "order": 2})
    assert "Run again to rebuild it" in finished.snakemake("--latency-wait", "0", fails=True)
    finished.snakemake()
    assert not damage(finished)


@pytest.mark.parametrize("method", ["lasso", "auto"])
def test_a_block_reads_nobody_elses_payoffs(tmp_path, samples, method):
    store, settings = tmp_path / "samples.zarr", EstimatorSettings(method=method)
    datasets.write(store, samples, {})
    for other in (0, 2):
        (store / f"payoff/c/0/0/{other}").unlink()
    block = fit_block(datasets.read(store), settings, pool(samples, settings), block=1, blocks=3)
    whole = gamelearn.learn(samples, method=method)
    np.testing.assert_array_equal(block.own_coefficient, whole.own_coefficient[:, 64:128])


def test_a_newer_format_is_refused_and_left_alone(finished):
    (store,) = finished.stores("estimate")
    metadata = json.loads((store / "zarr.json").read_text())
    metadata["attributes"]["format_version"] += 1
    (store / "zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(InputError, match="newer release"):
        datasets.read(store)
    assert "upgrade gamelearn" in finished.snakemake(fails=True)
    assert store.exists()


def test_an_earlier_sweep_point_is_mended_once_verify_has_seen_it(finished, damage, compute):
    (store,) = finished.stores("estimate")
    compute(finished.configure(sweep={"oracle.samples": [300, 50]}))
    (store / "source/c/0/0/0").unlink()
    assert damage(finished)
    assert "is damaged" in finished.snakemake("--dry-run")
    assert store.exists()
    assert finished.made() == {"estimate": 1}


def test_a_store_read_as_a_table_is_checked_too(tmp_path, samples):
    datasets.write(tmp_path / "copy.zarr", samples, {})
    xr.testing.assert_equal(gamelearn.read_table(tmp_path / "copy.zarr").payoff, samples.payoff)
    (tmp_path / "copy.zarr" / CHUNK).unlink()
    with pytest.raises(DamageError):
        gamelearn.read_table(tmp_path / "copy.zarr")


def test_an_altered_manifest_fails_verify(finished, damage):
    (manifest,) = finished.root.glob("data/versions/demo/*.json")
    manifest.write_text(manifest.read_text().replace('"game": "game/', '"game": "game/0'))
    assert manifest.name in damage(finished)
