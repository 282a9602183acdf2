"""Manifests, one for each distinct result of an experiment, and the names that point at them."""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gamelearn.errors import DamageError, InputError
from gamelearn.files import checksums
from gamelearn.files.escapes import folded
from gamelearn.settings.base import check_name, suggest
from gamelearn.store import atomic, drift, integrity
from gamelearn.store.workspace import FORMAT_VERSION, Workspace

Manifest = dict[str, Any]
CURRENT, PREVIOUS = "current", "previous"


def record(
    workspace: Workspace, experiment: str, settings: dict, fits: list[dict], metrics: dict
) -> Manifest:
    """The manifest of this result, written unless it is already there."""
    stored = _stored(workspace, sorted({name for fit in fits for name in fit["datasets"].values()}))
    version = checksums.digest([settings, stored["contents"], fits], 10)
    path = workspace.versions / experiment / f"{version}.json"
    atomic.write_text(workspace.made / version, "")
    if path.exists():
        return read(path)
    manifest = {
        "format_version": FORMAT_VERSION,
        "experiment": experiment,
        "version": version,
        "created": datetime.now(UTC).isoformat(),
        "settings": settings,
        "metrics": metrics,
        **stored,
        "fits": fits,
    }
    atomic.write_text(path, dumps(manifest), durable=True)
    return manifest


def dumps(manifest: Manifest) -> str:
    """JSON with a line for each fit, which reads well in a diff."""
    head = json.dumps({key: manifest[key] for key in manifest if key not in ("sketches", "fits")}, indent=1)
    sketches = f' "sketches": {json.dumps(manifest["sketches"])},\n' if "sketches" in manifest else ""
    fits = ",\n  ".join(map(json.dumps, manifest["fits"]))
    return f'{head[:-2]},\n{sketches} "fits": [\n  {fits}\n ]\n}}\n'


def read(path: Path) -> Manifest:
    try:
        manifest = json.loads(path.read_bytes())
        integrity.require_format(manifest["format_version"], path)
        intact = (
            checksums.digest([manifest[part] for part in ("settings", "contents", "fits")], 10)
            == manifest["version"]
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise InputError(f"{path} is damaged. Restore it from git or a backup, or delete it and run again.")
    return manifest


def fits_at(fits: list[dict], point: dict | None = None) -> list[dict]:
    """The replicates at one point of a sweep. Settings that `point` leaves out take their last value."""
    wanted = fits[-1]["point"] | {
        key: "default" if value is None else value for key, value in (point or {}).items()
    }

    def same(labels: dict) -> bool:  # `sweep.zarr` spells out numbers that share an axis with words
        return all(value in (labels.get(key), str(labels.get(key))) for key, value in wanted.items())

    if found := [fit for fit in fits if same(fit["point"])]:
        return found
    raise InputError(f"The sweep has no point {point}. Its last one is {fits[-1]['point']}.")


def experiments(workspace: Workspace) -> list[str]:
    return sorted({path.parent.name for path in workspace.versions.glob("*/*.json")})


def require_known(workspace: Workspace, experiment: str) -> None:
    known = experiments(workspace)
    if experiment not in known:
        hint = suggest(experiment, known) if known else "Run `snakemake` first, or change to your workspace."
        raise InputError(f"There is no result of an experiment {experiment!r} here. {hint}")


def require_distinct(workspace: Workspace, names: Iterable[str]) -> None:
    """A new experiment must not share its folders with another, on any system that the workspace moves to."""
    known = experiments(workspace)
    for name in (name for name in names if name not in known):
        if other := same_name(name, known):
            raise InputError(
                f"experiments.{name}: on some systems this is the same name as {other!r}, which has results here. "
                f"Choose another, or run `gamelearn remove {other}`."
            )
        known.append(name)


def history(workspace: Workspace, experiment: str) -> list[Manifest]:
    """Newest first."""
    return sorted(map(read, _paths(workspace, experiment)), key=lambda m: m["created"], reverse=True)


def refs(workspace: Workspace, experiment: str) -> dict[str, str]:
    """The version that each tag names, and `current` and `previous`."""
    return {
        path.name: path.read_text().strip() for path in sorted((workspace.refs / experiment).glob("[!.]*"))
    }


def find(workspace: Workspace, experiment: str, version: str = CURRENT) -> Manifest:
    """By tag, `current`, `previous`, or the start of a version."""
    paths, named = _paths(workspace, experiment), refs(workspace, experiment)
    if named.get(version) == "":
        raise InputError(
            f"{workspace.refs / experiment / version} is empty. Write a version into it, or delete it."
        )
    found = [path for path in paths if path.stem.startswith(named.get(version, version))]
    if len(found) != 1:
        problem = "several versions that start with" if found else "no version or tag"
        raise InputError(f"'{experiment}' has {problem} {version!r}. See `gamelearn log {experiment}`.")
    return read(found[0])


def set_current(workspace: Workspace, manifest: Manifest) -> None:
    before = refs(workspace, manifest["experiment"]).get(CURRENT)
    if before != manifest["version"]:
        if before:
            _point(workspace, manifest["experiment"], PREVIOUS, before)
        _point(workspace, manifest["experiment"], CURRENT, manifest["version"])


def tag(workspace: Workspace, experiment: str, name: str, version: str = CURRENT) -> Manifest:
    """Name a version, which keeps its datasets from `gc`."""
    if check_name(name, "tag").lower() in (CURRENT, PREVIOUS):
        raise InputError(f"{name!r} is reserved. Choose another name for the tag.")
    with workspace.lock("store"):
        manifest = find(workspace, experiment, version)
        if (taken := refs(workspace, experiment).get(name, manifest["version"])) != manifest["version"]:
            raise InputError(f"The tag {name!r} already names {taken}. Remove it first, with `tag --delete`.")
        if other := same_name(name, refs(workspace, experiment)):
            raise InputError(
                f"The tag {other!r} exists, and on some systems {name!r} is the same name. Choose another."
            )
        require_stored(workspace, manifest)
        _point(workspace, experiment, name, manifest["version"])
    return manifest


def untag(workspace: Workspace, experiment: str, name: str) -> None:
    require_known(workspace, experiment)
    if name in (CURRENT, PREVIOUS) or name not in refs(workspace, experiment):
        raise InputError(f"'{experiment}' has no tag {name!r}. See `gamelearn log {experiment}`.")
    (workspace.refs / experiment / name).unlink()


def missing(workspace: Workspace, manifest: Manifest, stage: str = "") -> list[str]:
    """The datasets of this version (of one `stage`) that the store lacks."""
    names = (name for name in manifest["contents"] if name.startswith(stage))
    return [name for name in names if not workspace.dataset(name).exists()]


def require_stored(workspace: Workspace, manifest: Manifest, stage: str = "") -> str:
    """Raise unless the store holds the datasets of this version (of one `stage`).

    Returns how far they differ from the version's, and why, if they were computed again with another outcome.
    """
    version, experiment = manifest["version"], manifest["experiment"]
    for name in missing(workspace, manifest, stage):
        raise InputError(
            f"{workspace.dataset(name)}, which version {version} of '{experiment}' needs, was removed, "
            f"or never made here. `gamelearn restore {experiment} {version}` says how to make it."
        )
    names = [name for name in manifest["contents"] if name.startswith(stage)]
    stored = _stored(workspace, names)
    differing = {
        name.partition("/")[0] for name in names if stored["contents"][name] != manifest["contents"][name]
    }
    if not differing:
        return ""
    lines = [f"Version {version} of '{experiment}' was computed again, with another outcome."]
    for name in sorted(differing):
        old, new = (one.get("sketches", {}).get(name) for one in (manifest, stored))
        far = (
            f"by {drift.distance(old, new)}" if old and new else "(release 0.1 kept nothing to tell how far)"
        )
        lines.append(f"  {name} differs {far}")
    return "\n".join([*lines, f"  {drift.cause(manifest['libraries'], stored['libraries'])}"])


def same_name(name: str, others: Iterable[str]) -> str | None:
    """Another of these names that a Mac's or Windows's file system takes for this one."""
    return next((other for other in others if other != name and folded(other) == folded(name)), None)


def _stored(workspace: Workspace, names: list[str]) -> Manifest:
    """What a manifest says of these datasets, as they are in the store."""
    contents, origins, stages = {}, [], defaultdict(list)
    for name in names:
        header = integrity.header(workspace.dataset(name))
        origins.append(origin := json.loads(header["provenance"]))
        if origin.get("name", name) != name:
            raise DamageError(workspace.dataset(name), f"it was replaced by {origin['name']}")
        contents[name] = header["content_hash"]
        stages[name.partition("/")[0]].append(origin.get("sketch"))
    libraries = sorted({pair for origin in origins for pair in origin["libraries"].items()})
    return {
        "code": {origin["recipe"]: origin["code"] for origin in origins},
        "libraries": {name: ", ".join(v for n, v in libraries if n == name) for name, _ in libraries},
        "answers": sorted({origin["settings"].get("answers", "") for origin in origins} - {""}),
        "contents": contents,
        "sketches": {stage: drift.combined(each) for stage, each in stages.items() if all(each)},
    }


def _paths(workspace: Workspace, experiment: str) -> list[Path]:
    require_known(workspace, experiment)
    return sorted((workspace.versions / experiment).glob("*.json"))


def _point(workspace: Workspace, experiment: str, name: str, version: str) -> None:
    atomic.write_text(workspace.refs / experiment / name, version + "\n", durable=True)
