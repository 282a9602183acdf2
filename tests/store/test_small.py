"""The shortcut for small stores, against zarr and xarray."""

import json

import numpy as np
import pytest
import xarray as xr

import gamelearn
from gamelearn.store import datasets, small

AWKWARD = xr.Dataset(
    {
        "floats": (("a", "b"), np.asfortranarray([[np.nan, -0.0, np.inf], [0, 1e-310, 2]]), {"padding": 0}),
        "single": ("b", np.arange(6, dtype="float32")[::2]),
        "zeros": ("a", np.zeros(2, "int32")),
        "flag": ("a", [True, False]),
        "scalar": 7,
        "words": (("a", "c"), np.array([[""], ["é\n🙂"]], object)),
    },
    {"a": np.array(["007", "no"], object), "beside": ("b", [3, 2, 1]), "alone": ("d", [0.5])},
    {"notes": ["x"], "number": np.float32(0.5), "numbers": np.arange(2)},
)


def made(kind):
    game = gamelearn.generate_game(players=9, in_degree=2)
    return {
        "awkward": lambda: AWKWARD,
        "game": lambda: game,
        "estimate": lambda: gamelearn.learn(gamelearn.query_oracle(game), method="lasso"),
        "empty": lambda: AWKWARD.isel(b=[]),
        "dated": lambda: AWKWARD.assign(day=("a", np.array(["2020-01-01", "2021-01-01"], "M8[ns]"))),
    }[kind]()


@pytest.mark.parametrize("kind", ["awkward", "game", "estimate", "empty", "dated"])
def test_the_shortcut_writes_and_reads_what_zarr_does(tmp_path, monkeypatch, kind):
    dataset, quick, exact = made(kind), tmp_path / "quick.zarr", tmp_path / "exact.zarr"
    datasets.write(quick, dataset, {})
    shortcut = small.decode(lambda name: (quick / name).read_bytes())
    assert (shortcut is None) == (kind in ("empty", "dated"))
    monkeypatch.setattr(small, "SMALL_VALUES", -1)
    datasets.write(exact, dataset, {})

    def files(store):
        found = {str(path.relative_to(store)): path for path in store.rglob("[!S]*") if path.is_file()}
        return {
            name: json.loads(path.read_bytes()) if path.suffix else path.read_bytes()
            for name, path in found.items()
        }

    assert files(quick) == files(exact)
    if shortcut is not None:
        expected = datasets.read(exact)
        xr.testing.assert_identical(shortcut, expected)
        assert list(shortcut.data_vars) == list(expected.data_vars)
        for name, variable in expected.variables.items():
            assert shortcut[name].values.dtype == variable.values.dtype, name
        assert datasets.content_hash(shortcut) == expected.content_hash
