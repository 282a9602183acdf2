"""The rules' outputs: folders `data/stages/<experiment>/<rule>/<batch>/<key>/` of links into the store.

Snakemake deletes an output before it reruns a rule, and sees no change inside a folder, so it never gets a store.
"""

from collections import defaultdict
from pathlib import Path

from gamelearn.store import atomic
from gamelearn.store.workspace import Workspace

LATEST = "latest.txt"  # an experiment's outputs in its latest run
LISTED = 3  # links of a stage, before the rest are only counted


def announce(workspace: Workspace, experiment: str, outputs: list[str]) -> None:
    atomic.write_text(workspace.stages / ".gitignore", "*\n")
    atomic.write_text(workspace.stages / experiment / LATEST, "\n".join(outputs))


def experiments(workspace: Workspace) -> list[str]:
    return [path.parent.name for path in workspace.stages.glob(f"*/{LATEST}")]


def listing(workspace: Workspace, experiment: str) -> str:
    """Where the datasets open that the latest run has made or found so far; empty if there are none."""
    latest, stages = workspace.stages / experiment / LATEST, defaultdict[str, list[Path]](list)
    for output in map(Path, latest.read_text("utf-8").splitlines() if latest.exists() else []):
        stages[output.parts[-3]] += [
            link for link in sorted((workspace.root / output).glob("*.zarr")) if link.exists()
        ]
    lines = []
    for stage, found in stages.items():
        lines += [f"  {link}" for link in found[:LISTED]]
        lines += [f"  and {len(found) - LISTED} more of {stage}"] if found[LISTED:] else []
    return "\n".join([f"{experiment}: the datasets of its latest run open as", *lines]) if lines else ""


def remove(output: Path, workspace: Workspace) -> None:
    if output.exists():
        atomic.remove(output, workspace.stages / ".staging")


def remove_dangling(workspace: Workspace) -> None:
    """The outputs whose stores are gone."""
    for output in {link.parent for link in workspace.stages.glob("[!.]*/*/*/*/*.zarr") if not link.exists()}:
        remove(output, workspace)
