"""Shows a version under `results/<experiment>/`: copies of its stores, tables, and the report."""

import os
import shutil
from pathlib import Path

import yaml

from gamelearn.files import checksums
from gamelearn.graph.export import write_csv, write_graphml
from gamelearn.report.actions import actions_file
from gamelearn.report.summary import summary
from gamelearn.seek.tables import next_table
from gamelearn.store import atomic, datasets, integrity, versions
from gamelearn.store.result import Result, metrics_table
from gamelearn.store.results_folder import ResultsFolder, stores_of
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


def show(result: Result) -> None:
    """Build the folder aside and swap it in, so that it is whole and of one version, or absent."""
    workspace, manifest = result.workspace, result.manifest
    target = workspace.results / manifest["experiment"]
    text = summary(result, target)
    with atomic.temporary(workspace.drafts) as scratch:
        draft = scratch / "draft"
        for name, names in stores_of(manifest["fits"]).items():
            _write_store(result, names, draft / name)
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
        with workspace.lock("results"):
            ResultsFolder(workspace, manifest["experiment"]).swap(draft)
    versions.set_current(workspace, manifest)


def show_store(workspace: Workspace, experiment: str, fits: list[dict], name: str) -> None:
    """Show one store of a result whose later stages may not have run."""
    stores = stores_of(fits)
    with atomic.temporary(workspace.drafts) as scratch, workspace.lock("results"):
        _write_store(Result(workspace, {"fits": fits}), stores[name], scratch / name)
        ResultsFolder(workspace, experiment).place(name, scratch / name, stores)


def _write_store(result: Result, names: list[str], target: Path) -> None:
    """Copies rather than links: whatever is done to them, the store stays intact."""
    if target.stem == "sweep" or len(names) > 1:
        joined = result.sweep if target.stem == "sweep" else result[target.stem]
        datasets.write(target, joined, {"inputs": dict(enumerate(names))})
        return
    store = result.workspace.dataset(names[0])
    integrity.check(store)
    shutil.copytree(store, target, copy_function=shutil.copyfile)
    os.utime(target)  # with the store's time, a user's rule would take an earlier version for up to date


def _write_tables(result: Result, folder: Path) -> None:
    write_csv(result.edges, folder / "edges.csv")
    write_csv(result.metrics, folder / "metrics.csv")
    write_graphml(result.replicate("estimate"), folder / "graph.graphml")
    names = result.manifest["settings"].get("table") or {}
    if "equilibria" in result:
        write_csv(actions_file(result), folder / "actions.csv")
    if "next" in result and "action" in result["next"]:
        write_csv(next_table(result["next"], result["samples"], names), folder / "next.csv")
