"""Commands that keep, bring back, check and remove what is stored."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from gamelearn.cli.history import changes
from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.store import atomic, links, upkeep, versions
from gamelearn.store.results_folder import ResultsFolder
from gamelearn.store.workspace import Workspace


def tag(root: Path, experiment: str, name: str, version: str, delete: bool) -> None:
    if delete:
        versions.untag(Workspace(root), experiment, name)
        print(f"Removed the tag {name} of {experiment}.")
    else:
        manifest = versions.tag(_existing(root), experiment, name, version)
        print(f"{name} names version {manifest['version']} of {experiment}.")


def restore(root: Path, experiment: str, version: str) -> None:
    from gamelearn.pipeline.publish import publish, show
    from gamelearn.store.result import Result

    workspace = _existing(root)
    with workspace.lock("run", waiting="the running pipeline"), workspace.lock("store"):
        manifest = versions.find(workspace, experiment, version)
        _require_made(workspace, manifest)
        if difference := versions.require_stored(workspace, manifest):
            shown = publish(workspace, experiment, manifest["settings"], manifest["fits"]).manifest
            metrics = "; ".join(changes(manifest["metrics"], shown["metrics"])) or "the same, to six decimals"
            difference += (
                f"\n  Metrics: {metrics}.\n  It is restored as computed here: version {shown['version']}.\n"
            )
        else:
            show(Result(workspace, manifest))
        print((workspace.results / experiment / "summary.txt").read_text("utf-8"))
        if difference:
            print(difference)
    print(
        f"The next `snakemake` follows config.yaml again. This version's settings are in results/{experiment}/config.yaml."
    )


def remove(root: Path, experiment: str) -> None:
    workspace = _existing(root)
    with workspace.lock("run", waiting="the running pipeline"), workspace.lock("store"):
        if experiment not in links.experiments(workspace):  # its runs may all have stopped early
            versions.require_known(workspace, experiment)
        if tags := sorted(
            versions.refs(workspace, experiment).keys() - {versions.CURRENT, versions.PREVIOUS}
        ):
            raise InputError(
                f"'{experiment}' has tags: {', '.join(tags)}. Remove them first, with `gamelearn tag --delete`."
            )
        folder = ResultsFolder(workspace, experiment)
        folder.withdraw({})
        for emptied in (folder.path / "samples", folder.path):
            with suppress(OSError):
                emptied.rmdir()
        for kept in (workspace.stages, workspace.refs, workspace.versions):
            if (kept / experiment).exists():
                shutil.rmtree(kept / experiment)
    print(
        f"Removed the results and versions of {experiment}. `gamelearn gc` lists the datasets that this frees."
    )
    if folder.path.exists():
        print(f"Your own files are still in {folder.path}.")


def verify(root: Path) -> None:
    workspace = _existing(root)
    notes: list[str] = []
    with workspace.lock("store"):
        found = list(dict.fromkeys(upkeep.problems(workspace, notes)))
    if found:
        workspace.inspected.unlink(missing_ok=True)
        print(*found, sep="\n")
        sys.exit(
            f"{len(found)} problem(s). `snakemake` rebuilds what a current result needs. Anything else can be "
            "deleted, or copied back from a backup."
        )
    for note in sorted(set(notes) - {""}):
        print(note)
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
        if delete:
            links.remove_dangling(workspace)
    if not stores:
        print("Nothing to delete.")
    elif delete:
        print(f"Deleted {len(stores)} datasets, {total:.1f} MB.")
    else:
        print(
            f"Nothing needs these {len(stores)} datasets, {total:.1f} MB. `gamelearn gc --delete` deletes them."
        )
    if len(kept := versions.experiments(workspace)) > 1:
        print(f"The current results of {', '.join(kept)} are kept. `gamelearn remove NAME` gives one up.")


def _require_made(workspace: Workspace, manifest: versions.Manifest) -> None:
    """Where datasets of the version are missing, say how to get them."""
    if not (missing := versions.missing(workspace, manifest)):
        return
    experiment = manifest["experiment"]
    config = workspace.scratch / f"{experiment}-{manifest['version']}.yaml"
    atomic.write_text(
        config, yaml.safe_dump({"experiments": {experiment: manifest["settings"]}}, sort_keys=False)
    )
    advice = (
        f"{len(missing)} dataset(s) of version {manifest['version']} were removed, or never made here. To make them, run\n"
        f"  snakemake --configfile {config.relative_to(workspace.root)}\n"
        f"and restore again. That takes the same files of yours, and gamelearn {manifest['libraries'].get('gamelearn')}."
    )
    for other in versions.history(workspace, experiment):
        if other["settings"] == manifest["settings"] and not versions.missing(workspace, other):
            advice += (
                f"\nVersion {other['version']} is here, and has the same settings with other code or files: "
                f"`gamelearn diff {experiment} {manifest['version']} {other['version']}` compares them."
            )
    raise InputError(advice)


def _existing(root: Path) -> Workspace:
    workspace = Workspace(root)
    if not workspace.store.exists() and not workspace.versions.exists():
        raise InputError(
            f"There is no store in {root.absolute()}. Run `snakemake` first, or change to your workspace."
        )
    return workspace
