"""Commands that say where results came from and how they changed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gamelearn.errors import InputError
from gamelearn.store import drift, integrity, links, versions
from gamelearn.store.workspace import Workspace

LISTED = 20  # edges or inputs, before the rest are only counted


def show(root: Path, target: str | None, version: str) -> None:
    workspace = Workspace(root)
    published = versions.experiments(workspace)
    known = sorted({*published, *links.experiments(workspace)})
    if target is None or target in known:
        for experiment in [target] if target else known or _chosen(workspace, None):
            if experiment in published or version != versions.CURRENT:
                _show_version(workspace, versions.find(workspace, experiment, version))
            if version == versions.CURRENT:
                print(
                    links.listing(workspace, experiment) or f"{experiment}: no dataset is linked yet.",
                    end="\n\n",
                )
        return
    keyed = [
        name
        for name in workspace.datasets()
        if name.startswith(target) or name.split("/")[1].startswith(target)
    ]
    stores = [root / target] if (root / target).suffix == ".zarr" else list(map(workspace.dataset, keyed))
    if len(stores) != 1 or not stores[0].is_dir():
        raise InputError(
            f"{target!r} is not an experiment, a store, or the start of one key. See `gamelearn log`."
        )
    from gamelearn.store import datasets

    print(datasets.read(stores[0]), "\n\nLineage:", *_lineage(workspace, stores[0], set()), sep="\n")


def log(root: Path, experiment: str | None) -> None:
    workspace = Workspace(root)
    for name in _chosen(workspace, experiment):
        print(name)
        refs, history = versions.refs(workspace, name), versions.history(workspace, name)
        for manifest, earlier in zip(history, [*history[1:], None], strict=True):
            labels = [ref for ref, version in refs.items() if version == manifest["version"]]
            if versions.missing(workspace, manifest):
                labels.append("datasets removed")
            print(
                f"  {manifest['version']}  {_when(manifest)}  {_scores(manifest)}"
                + f"  ({', '.join(labels)})" * bool(labels)
            )
            if earlier:
                changed = list(changes(earlier["settings"], manifest["settings"]))
                print(
                    f"      {'; '.join(changed) or 'the same settings, with other data, code or libraries'}"
                )


def diff(root: Path, experiment: str, old: str, new: str) -> None:
    from gamelearn.store.result import Result

    workspace = Workspace(root)
    pair = [versions.find(workspace, experiment, version) for version in (old, new)]
    print(f"{experiment}: {pair[0]['version']} -> {pair[1]['version']}")
    for part in ("settings", "code", "libraries", "metrics"):
        print(
            f"{part.capitalize()}:",
            *(list(changes(pair[0][part], pair[1][part])) or ["the same"]),
            sep="\n  ",
        )
    sketches = [manifest.get("sketches", {}) for manifest in pair]
    print("Datasets:")
    for stage in pair[1]["fits"][-1]["datasets"]:
        old_hashes, new_hashes = (
            {h for name, h in m["contents"].items() if name.startswith(stage)} for m in pair
        )
        known = all(stage in sketch for sketch in sketches)
        far = f" by {drift.distance(*(sketch[stage] for sketch in sketches))}" if known else ""
        print(f"  {stage} {'is the same' if old_hashes == new_hashes else f'differs{far}'}")
    try:
        for manifest in pair:
            if versions.require_stored(workspace, manifest, "graph"):
                raise InputError(f"the graph of {manifest['version']} is no longer in the store.")
    except InputError as error:
        print(f"Edges cannot be compared: {error}")
        return
    tables = (Result(workspace, manifest).edges[["replicate", "source", "target"]] for manifest in pair)
    before, after = (set(table.itertuples(index=False, name=None)) for table in tables)
    for title, edges in (("gained", after - before), ("lost", before - after)):
        print(f"Edges {title}: {len(edges)}")
        for replicate, source, target in sorted(edges)[:LISTED]:
            print(f"  {source} -> {target} (replicate {replicate})")
        if len(edges) > LISTED:
            print(f"  and {len(edges) - LISTED} more")


def _chosen(workspace: Workspace, experiment: str | None) -> list[str]:
    if names := [experiment] if experiment else versions.experiments(workspace):
        return names
    raise InputError("There are no results here. Run `snakemake` first, or change to your workspace.")


def _show_version(workspace: Workspace, manifest: versions.Manifest) -> None:
    print(f"{manifest['experiment']} {manifest['version']}  {_when(manifest)}  {_scores(manifest)}\n")
    print(yaml.safe_dump({"experiments": {manifest["experiment"]: manifest["settings"]}}, sort_keys=False))
    print("Libraries:", ", ".join(f"{name} {version}" for name, version in manifest["libraries"].items()))
    print(
        f"Datasets of the last of {len(manifest['fits'])} fit(s); `gamelearn show KEY` gives the lineage of one:"
    )
    for name in manifest["fits"][-1]["datasets"].values():
        print(
            f"  {name:32} content {manifest['contents'][name]}"
            + "  (removed)" * (not workspace.dataset(name).exists())
        )
    print()


def _lineage(workspace: Workspace, store: Path, seen: set[Path], indent: str = "  ") -> Iterator[str]:
    if store in seen or not store.exists():
        yield f"{indent}{store.parent.name}/{store.stem} ({'above' if store in seen else 'removed'})"
        return
    seen.add(store)
    header = integrity.header(store)
    origin = json.loads(header["provenance"])
    yield f"{indent}{origin.get('name', store.name)}  content {header['content_hash']}"
    for part in ("settings", "files", "code", "libraries"):
        if origin.get(part):
            yield f"{indent}  {part}: {json.dumps(origin[part], ensure_ascii=False)}"
    inputs = list(origin["inputs"].values())
    for name in inputs[:LISTED]:
        yield from _lineage(workspace, workspace.dataset(name), seen, indent + "    ")
    if len(inputs) > LISTED:
        yield f"{indent}    and {len(inputs) - LISTED} more"


def changes(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from changes(old.get(name), new.get(name), f"{key}.{name}" if key else name)
    elif _spelled(old) != _spelled(new):
        yield f"{key}: {'unset' if old is None else old} -> {'unset' if new is None else new}"


def _spelled(value: Any) -> Any:
    """A setting means the same when it is empty as when it is unset, and a name the same as a list of it."""
    return None if value in ({}, []) else [value] if isinstance(value, str) else value


def _when(manifest: versions.Manifest) -> str:
    return f"{manifest['created'][:19].replace('T', ' ')} UTC"


def _scores(manifest: versions.Manifest) -> str:
    metrics = manifest["metrics"]
    return ", ".join(
        f"{name} {metrics[name]:g}" for name in ("edges", "precision", "recall") if name in metrics
    )
