"""Shows a version under `results/<experiment>/`: copies of its stores, tables, and the report."""

import os
import shutil
from pathlib import Path

import yaml

from gamelearn.files import checksums
from gamelearn.graph.export import write_csv, write_graphml
from gamelearn.report.summary import summary
from gamelearn.store import atomic, datasets, integrity, versions
from gamelearn.store.result import Result, metrics_table
from gamelearn.store.results_folder import ResultsFolder
from gamelearn.store.workspace import Workspace


def publish(workspace: Workspace, experiment: str, settings: dict, fits: list[dict]) -> Result:
    """Record the result as a version and show it."""
    metrics = metrics_table(workspace, fits)
    means = metrics.drop(columns=["replicate", *fits[0]["point"]]).mean().round(6)
    manifest = versions.record(
        workspace, experiment, settings, fits, means[means.abs() < float("inf")].to_dict()
    )
    result = Result(workspace, manifest)
    result.metrics = metrics
    show(result)
    return result


def show(result: Result) -> str:
    """Build the folder aside and swap it in, so that it is whole and of one version, or absent. Returns the summary."""
    workspace, manifest = result.workspace, result.manifest
    target = workspace.results / manifest["experiment"]
    text = summary(result, target)
    with atomic.temporary(workspace.drafts) as scratch:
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
        ResultsFolder(workspace, manifest["experiment"]).swap(draft)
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
    shutil.copytree(store, target, copy_function=shutil.copyfile)
    os.utime(target)  # with the store's time, a user's rule would take an earlier version for up to date


def _write_tables(result: Result, folder: Path) -> None:
    write_csv(result.edges, folder / "edges.csv")
    write_csv(result.metrics, folder / "metrics.csv")
    write_graphml(result.replicate("estimate"), folder / "graph.graphml")
