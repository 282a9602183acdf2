"""Finding damage and garbage."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from uuid import uuid4

from gamelearn.errors import DamageError, InputError
from gamelearn.files import checksums
from gamelearn.samples import spending
from gamelearn.store import atomic, integrity, versions
from gamelearn.store.workspace import Workspace


def problems(workspace: Workspace, notes: list[str]) -> Iterator[str]:
    """Whatever is wrong with the stores, the results, the manifests, and the versions that have a name.

    `notes` gets what is no damage: such a version is not yet computed in this clone, or came out otherwise.
    """
    results = [path.parent for path in sorted(workspace.results.glob("[!.]*/config.yaml"))]
    alone = [
        path.parent
        for name in ("*.zarr", "samples/*.zarr")
        for path in workspace.results.glob(f"[!.]*/{name}/{checksums.SUMS}")
    ]
    results += [store for store in alone if not set(store.parents) & set(results)]  # asked for by name
    for folder in [*map(workspace.dataset, workspace.datasets()), *results]:
        yield from _caught(integrity.check, folder)
    for path in sorted(workspace.versions.glob("*/*.json")):
        yield from _caught(versions.read, path)
    for named in _named(workspace):
        yield from _caught(lambda at: notes.append(_state(workspace, *at)), named)
    yield from spending.problems(workspace.root)


def _state(workspace: Workspace, experiment: str, name: str) -> str:
    """Raises if a dataset of this version is lost: it was here, or it is a table, which git keeps."""
    manifest = versions.find(workspace, experiment, name)
    if not versions.missing(workspace, manifest) or (workspace.made / manifest["version"]).exists():
        return versions.require_stored(workspace, manifest)
    if "table" in manifest["settings"]:
        versions.require_stored(workspace, manifest, "samples")
    return (
        f"Version {manifest['version']} of '{experiment}' ({name}) is not computed here. "
        f"`gamelearn restore {experiment} {name}` says how to make it."
    )


def set_aside(workspace: Workspace, error: DamageError) -> str:
    """Move a damaged store out of the way, so that it is rebuilt. Returns what to tell the user."""
    if not error.path.exists():
        return f"{error.path} is not there. It was deleted, or a shared file system needs a longer `latency-wait`."
    workspace.damaged.mkdir(parents=True, exist_ok=True)
    target = workspace.damaged / f"{error.path.parent.name}-{error.path.stem}-{uuid4().hex[:4]}"
    with atomic.temporary(workspace.staging) as draft:
        shutil.move(error.path.rename(draft / "store"), target)
    return f"{error} It was moved to {target}."


def garbage(workspace: Workspace) -> list[Path]:
    """Stores that no tag, current result or unfinished run needs, and that can be computed again.

    Hold the `store` lock from here until they are removed.
    """
    needed: set[str] = set()
    for experiment, name in _named(workspace):
        needed.update(versions.find(workspace, experiment, name)["contents"])
    for experiment in versions.experiments(workspace):
        if versions.CURRENT not in versions.refs(workspace, experiment):  # data/refs was lost: keep them all
            needed.update(
                name for manifest in versions.history(workspace, experiment) for name in manifest["contents"]
            )
    planned = atomic.read_cache(workspace.planned)
    unfinished = any(lasts and not workspace.dataset(name).exists() for name, lasts in planned.items())
    if unfinished or workspace.held("run") or workspace.held("jobs"):
        needed.update(planned)
    return [
        workspace.dataset(name)
        for name in workspace.datasets()
        if name not in needed and not _irreplaceable(workspace.dataset(name))
    ]


def _named(workspace: Workspace) -> Iterator[tuple[str, str]]:
    for folder in sorted(workspace.refs.glob("[!.]*")):
        yield from (
            (folder.name, name) for name in versions.refs(workspace, folder.name) if name != versions.PREVIOUS
        )


def _irreplaceable(store: Path) -> bool:
    try:
        checksums.read_checked(store, "zarr.json", checksums.read_sums(store)["zarr.json"])
        return bool(json.loads(integrity.header(store)["provenance"])["irreplaceable"])
    except (InputError, KeyError):
        return True  # what cannot be read is not known to be garbage


def _caught(action: Callable[..., object], *arguments: object) -> Iterator[str]:
    try:
        action(*arguments)
    except InputError as error:
        yield str(error)
