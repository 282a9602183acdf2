"""Shows a version under `results/<experiment>/`: copies of its stores, tables, and the report."""

import re
import shutil
from pathlib import Path

import yaml

from gamelearn.errors import DamageError
from gamelearn.files import checksums
from gamelearn.graph.export import write_csv, write_graphml
from gamelearn.pipeline.task import OUR_STORES
from gamelearn.report.summary import summary
from gamelearn.store import atomic, datasets, integrity, versions
from gamelearn.store.result import Result, metrics_table
from gamelearn.store.workspace import Workspace


def publish(workspace: Workspace, experiment: str, settings: dict, fits: list[dict]) -> str:
    """Record the result as a version and show it. Returns the version."""
    metrics = metrics_table(workspace, fits)
    means = metrics.drop(columns=["replicate", *fits[0]["point"]]).mean().round(6)
    manifest = versions.record(
        workspace, experiment, settings, fits, means[means.abs() < float("inf")].to_dict()
    )
    result = Result(workspace, manifest)
    result.metrics = metrics
    show(result)
    return manifest["version"]


def show(result: Result) -> str:
    """Build the folder aside and swap it in, so that it is whole and of one version, or absent. Returns the summary."""
    workspace, manifest = result.workspace, result.manifest
    target = workspace.results / manifest["experiment"]
    text = summary(result, target)
    with atomic.temporary(workspace.scratch / "staging") as scratch:
        draft = scratch / "draft"
        _write_stores(result, draft)
        _write_tables(result, draft)
        config = {"experiments": {manifest["experiment"]: manifest["settings"]}}
        (draft / "config.yaml").write_text(
            yaml.safe_dump(config, sort_keys=False, allow_unicode=True), "utf-8"
        )
        (draft / "version.json").write_text(versions.dumps(manifest), "utf-8")
        (draft / "summary.txt").write_text(text, "utf-8")
        if manifest["settings"]["report"]:
            from gamelearn.report.page import render  # matplotlib is slow to import

            (draft / "report.html").write_text(render(result), "utf-8")
        checksums.seal(draft)
        _swap(draft, target)
    versions.set_current(workspace, manifest)
    return text


def _write_stores(result: Result, folder: Path) -> None:
    """Copies rather than links: whatever is done to them, the store stays intact."""
    (folder / "samples").mkdir(parents=True)
    for stage in result.stages:
        names = [fit["datasets"][stage] for fit in result.fits]
        if stage == "samples":
            for replicate, name in enumerate(names):
                _copy(result.workspace.dataset(name), folder / "samples" / f"{replicate}.zarr")
        elif len(names) == 1:
            _copy(result.workspace.dataset(names[0]), folder / f"{stage}.zarr")
        else:
            datasets.write(folder / f"{stage}.zarr", result[stage], {"inputs": dict(enumerate(names))})
    if result.point:
        names = [fit["datasets"]["graph"] for fit in result.manifest["fits"]]
        datasets.write(folder / "sweep.zarr", result.sweep, {"inputs": dict(enumerate(names))})


def _copy(store: Path, target: Path) -> None:
    integrity.check(store)
    shutil.copytree(store, target)


def _write_tables(result: Result, folder: Path) -> None:
    write_csv(result.edges, folder / "edges.csv")
    write_csv(result.metrics, folder / "metrics.csv")
    write_graphml(result.replicate("estimate"), folder / "graph.graphml")


def _swap(draft: Path, target: Path) -> None:
    incoming, outgoing = (target.with_name(f".{target.name}.{role}") for role in ("new", "old"))
    target.parent.mkdir(exist_ok=True)
    if outgoing.exists() and not target.exists():  # a crash came between the two renames below
        outgoing.rename(target)
    for leftover in (incoming, outgoing):
        if leftover.exists():
            _discard(leftover, draft.parent)
    _keep_own_files(target, draft)
    shutil.move(draft, incoming)  # a rename, unless results/ is on another file system
    if target.exists():
        target.rename(outgoing)
    incoming.rename(target)
    if outgoing.exists():
        _discard(outgoing, draft.parent)


def _discard(folder: Path, scratch: Path) -> None:
    with atomic.temporary(scratch) as trash:
        shutil.move(folder, trash)


def _keep_own_files(old: Path, new: Path) -> None:
    """A user's plot or notebook among the results is not ours to delete."""
    try:
        listed = set(checksums.read_sums(old))
    except DamageError:  # then only stores can be told to be ours
        listed = set()

    def ours(folder: str, names: list[str]) -> list[str]:
        paths = {name: (Path(folder) / name).relative_to(old) for name in names}
        return [
            name
            for name, path in paths.items()
            if str(path) in listed or (new / path).is_file() or re.fullmatch(OUR_STORES, str(path))
        ]

    if old.exists():
        shutil.copytree(old, new, symlinks=True, ignore=ours, dirs_exist_ok=True)
