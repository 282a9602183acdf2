"""Reading and writing stores: with `small`, the one module that touches zarr."""

import hashlib
import json
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from zarr.core.buffer.cpu import Buffer
from zarr.storage import MemoryStore

from gamelearn.files import checksums
from gamelearn.settings.limits import TILE
from gamelearn.store import atomic, integrity, small
from gamelearn.store.workspace import FORMAT_VERSION, Workspace

CHUNK_BYTES = 2**26
SKETCH_WIDTH, SKETCH_PRODUCTS = 4093, 3
STORE_ATTRS = ("format_version", "content_hash", "provenance")


def read(store: Path) -> xr.Dataset:
    """Open it, lazily unless it is small. Each file is checked as it is read, so no damage is computed on."""
    integrity.header(store)
    files: Any = _CheckedFiles(store)
    dataset = small.decode(lambda name: files[name].to_bytes())
    if dataset is None:
        dataset = xr.open_zarr(
            MemoryStore(files, read_only=True), chunks=None, consolidated=True, zarr_format=3
        )
    return dataset.drop_encoding()


def put(workspace: Workspace, name: str, dataset: xr.Dataset, provenance: Mapping[str, Any]) -> None:
    """Add a dataset to the store, whole or not at all."""
    target = workspace.dataset(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic.temporary(workspace.staging) as draft:
        write(draft, dataset, {**provenance, "sketch": sketch(dataset)})
        if provenance.get("irreplaceable"):
            for file in checksums.files(draft):
                atomic.flush(draft / file)
        try:
            draft.rename(target)
        except OSError:
            if not target.exists():  # or else another job made the same dataset first
                raise


def write(folder: Path, dataset: xr.Dataset, provenance: Mapping[str, Any]) -> None:
    dataset = dataset.drop_encoding()
    dataset.attrs = {key: value for key, value in dataset.attrs.items() if key not in STORE_ATTRS}
    dataset.attrs |= {
        "format_version": FORMAT_VERSION,
        "content_hash": content_hash(dataset),
        "provenance": json.dumps(provenance, sort_keys=True),
    }
    sums = {}
    for name, content in (small.encode(dataset, _chunks(dataset), _encode) or _encode(dataset)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        sums[name] = hashlib.sha256(content).hexdigest()
    checksums.seal(folder, sums)


def content_hash(dataset: xr.Dataset) -> str:
    """A hash of names, shapes, values and attributes, whatever the chunks or the library that wrote them."""
    described: dict[str, Any] = {}
    for name, variable in dataset.variables.items():
        values = np.asarray(variable.values)
        if values.dtype.kind in "OUT":
            content = json.dumps(values.tolist()).encode()
        else:
            content = (
                np.where(np.isnan(values), np.nan, values).tobytes()
                if values.dtype.kind == "f"
                else values.tobytes()
            )
        described[str(name)] = [variable.dims, values.shape, hashlib.sha256(content).hexdigest()]
    attrs = {
        key: np.asarray(value).tolist() for key, value in dataset.attrs.items() if key not in STORE_ATTRS
    }
    return checksums.digest([described, attrs], 32)


def sketch(dataset: xr.Dataset) -> dict[str, list[float]]:
    """For each numeric variable, what `drift` needs to tell how far another one lies from it."""
    found = {}
    for name, variable in dataset.data_vars.variables.items():
        if variable.dtype.kind in "biuf":
            values, signs = variable.values.ravel(), _signs()
            squares, products = 0.0, np.zeros(SKETCH_PRODUCTS)
            for row, start in enumerate(range(0, values.size, SKETCH_WIDTH)):
                piece = values[start : start + SKETCH_WIDTH].astype(float)
                piece[~(np.abs(piece) < 1e100)] = 0  # missing or infinite
                squares += piece @ piece
                products += signs[row % SKETCH_WIDTH] * (piece @ signs[: len(piece)])
            found[str(name)] = [float(squares) ** 0.5, *products.tolist()]
    return found


@cache
def _signs() -> np.ndarray:
    """From a hash, since numpy's generators may change between releases."""
    noise = np.frombuffer(hashlib.shake_128().digest(SKETCH_WIDTH * SKETCH_PRODUCTS), np.uint8)
    return np.where(noise % 2, 1.0, -1.0).reshape(SKETCH_WIDTH, SKETCH_PRODUCTS)


def _encode(dataset: xr.Dataset) -> dict[str, Any]:
    """The store's files. Random floats do not compress, and trying is slow."""
    encoding = {name: {"chunks": chunks, "compressors": None} for name, chunks in _chunks(dataset).items()}
    files: dict[str, Any] = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
        memory: Any = MemoryStore(files)
        dataset.to_zarr(memory, zarr_format=3, consolidated=True, encoding=encoding, write_empty_chunks=True)
    return {name: buffer.as_numpy_array().data for name, buffer in files.items()}


def _chunks(dataset: xr.Dataset) -> dict[Any, tuple[int, ...]]:
    chunks = {}
    for name, variable in dataset.variables.items():
        sizes = {dim: max(size, 1) for dim, size in variable.sizes.items()}
        if "player" in sizes:
            # A job that estimates a tile of players reads that tile's payoffs, and nobody else's.
            private = name in ("payoff", "player_control") and "sample" in sizes
            pieces = variable.size * variable.dtype.itemsize // CHUNK_BYTES + 1
            sizes["player"] = min(sizes["player"], TILE) if private else -(-sizes["player"] // pieces)
        chunks[name] = tuple(sizes.values())
    return chunks


class _CheckedFiles(Mapping[str, Buffer]):
    def __init__(self, store: Path) -> None:
        self.store, self.sums = store, checksums.read_sums(store)

    def __getitem__(self, name: str) -> Buffer:
        if name not in self.sums and "/c" in name:  # every chunk is written, so it should be listed
            return Buffer.from_bytes(checksums.read_checked(self.store, name, ""))
        return Buffer.from_bytes(checksums.read_checked(self.store, name, self.sums[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.sums)

    def __len__(self) -> int:
        return len(self.sums)
