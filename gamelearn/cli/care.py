"""Commands that keep, bring back, check and remove what is stored."""

import sys
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.store import atomic, upkeep, versions
from gamelearn.store.workspace import Workspace


def tag(root: Path, experiment: str, name: str, version: str, delete: bool) -> None:
    if delete:
        versions.untag(Workspace(root), experiment, name)
        print(f"Removed the tag {name} of {experiment}.")
    else:
        print(
            f"{name} names version {versions.tag(_existing(root), experiment, name, version)['version']} of {experiment}."
        )


def restore(root: Path, experiment: str, version: str) -> None:
    from gamelearn.pipeline.publish import show
    from gamelearn.store.result import Result

    workspace = _existing(root)
    with workspace.lock("run", waiting="the running pipeline"), workspace.lock("store"):
        manifest = versions.find(workspace, experiment, version)
        versions.require_stored(workspace, manifest)
        print(show(Result(workspace, manifest)))
    print(
        f"The next `snakemake` follows config.yaml again. This version's settings are in results/{experiment}/config.yaml."
    )


def verify(root: Path) -> None:
    workspace = _existing(root)
    with workspace.lock("store"):
        found = list(dict.fromkeys(upkeep.problems(workspace)))
    if found:
        workspace.inspected.unlink(missing_ok=True)
        print(*found, sep="\n")
        sys.exit(
            f"{len(found)} problem(s). `snakemake` rebuilds what a current result needs. Anything else can be "
            "deleted, or copied back from a backup."
        )
    print(f"All {len(workspace.datasets())} datasets, their manifests and the results are intact.")


def gc(root: Path, delete: bool) -> None:
    workspace = _existing(root)
    with workspace.lock("store"):
        stores, total = upkeep.garbage(workspace), 0.0
        for store in stores:
            megabytes = sum((store / name).stat().st_size for name in checksums.files(store)) / 1e6
            total += megabytes
            print(f"{megabytes:9.2f} MB  {store}", flush=True)
        for store in stores if delete else ():
            atomic.remove(store, workspace.staging)
    if not stores:
        print("Nothing to delete.")
    elif delete:
        print(f"Deleted {len(stores)} datasets, {total:.1f} MB.")
    else:
        print(
            f"Nothing needs these {len(stores)} datasets, {total:.1f} MB. `gamelearn gc --delete` deletes them."
        )


def _existing(root: Path) -> Workspace:
    workspace = Workspace(root)
    if not workspace.store.exists() and not workspace.versions.exists():
        raise InputError(
            f"There is no store in {root.absolute()}. Run `snakemake` first, or change to your workspace."
        )
    return workspace
