"""A version whose datasets are computed again, with other libraries."""

import re
import shutil

import numpy as np
import pytest
import xarray as xr

import gamelearn
from gamelearn.pipeline import maker
from gamelearn.pipeline.recipes import estimate
from gamelearn.store import datasets, drift


def share(text):
    return float(re.search(r"a relative (\S+?),? ", text)[1])


@pytest.mark.parametrize("error", [1e-13, 1e-8, 1e-2])
@pytest.mark.parametrize("size", [40, 30_000])
def test_sketches_tell_the_distance(error, size):
    rng = np.random.default_rng(0)
    old, noise = rng.normal(size=(2, size))
    new = old + error * noise
    old[3] = new[3] = np.nan
    sketches = (datasets.sketch(xr.Dataset({"x": ("i", values), "same": 1})) for values in (old, new))
    told = drift.distance(*sketches)
    assert error / 5 <= share(told) <= error * 5
    assert "`x`" in told


def test_a_clone_with_other_libraries_gets_the_tagged_result(finished, compute, cli, monkeypatch):
    root, tagged = finished.root, finished.version()
    edges = gamelearn.open_version("demo", workspace=root).edges
    cli(root, "tag", "demo", "paper")
    for ignored in ("data/store", "results", ".snakemake"):
        shutil.rmtree(root / ignored)

    make, libraries = estimate.make, maker.libraries() | {"numpy": "9.9"}

    def rounded_otherwise(*arguments, **inputs):
        made = make(*arguments, **inputs)
        return made.assign(coefficient=made.coefficient.copy(data=made.coefficient.values * (1 + 1e-12)))

    monkeypatch.setattr(estimate, "make", rounded_otherwise)
    monkeypatch.setattr(maker, "libraries", lambda: libraries)
    finished.configure(seed=5)
    with pytest.raises(SystemExit) as refused:
        cli(root, "restore", "demo", "paper")
    compute(finished, re.search(r"--configfile (\S+)", str(refused.value))[1])
    shutil.rmtree(root / "results")

    for told in (cli(root, "restore", "demo", "paper"), cli(root, "verify")):
        assert re.search(r"estimate differs by a relative \S+ in `coefficient`", told)
        assert 9e-13 < share(told) < 3e-12
        assert f"numpy {tagged['libraries']['numpy']} -> 9.9" in told
        assert "samples differs" not in told
    assert "estimate differs by" in cli(root, "diff", "demo", "paper")
    assert finished.version()["metrics"] == tagged["metrics"]
    assert (root / "data/refs/demo/paper").read_text().strip() == tagged["version"]
    assert "Nothing to delete" in cli(root, "gc")
    with pytest.warns(UserWarning, match="numpy"):
        assert gamelearn.open_version("demo", "paper", workspace=root).edges.equals(edges)


def test_a_fresh_clone_is_intact_but_a_lost_dataset_is_not(finished, cli, capsys):
    cli(finished.root, "tag", "demo", "paper")
    shutil.rmtree(*finished.stores("estimate"))
    with pytest.raises(SystemExit):
        cli(finished.root, "verify")
    assert "was removed" in capsys.readouterr().out
    for ignored in ("data/store", "results", ".snakemake"):
        shutil.rmtree(finished.root / ignored)
    assert "(paper) is not computed here. `gamelearn restore demo paper`" in cli(finished.root, "verify")


def test_another_dataset_in_its_place_is_still_damage(finished, compute, cli, capsys):
    (first,) = finished.stores("estimate")
    cli(finished.root, "tag", "demo", "paper")
    (second,) = set(compute(finished.configure(seed=1)).stores("estimate")) - {first}
    shutil.rmtree(first)
    shutil.copytree(second, first)
    with pytest.raises(SystemExit):
        cli(finished.root, "verify")
    assert f"replaced by estimate/{second.stem}" in capsys.readouterr().out
