"""Manifests, one for each distinct result of an experiment, and the names that point at them."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.settings.base import check_name, suggest
from gamelearn.store import atomic, integrity
from gamelearn.store.workspace import FORMAT_VERSION, Workspace

Manifest = dict[str, Any]
CURRENT, PREVIOUS = "current", "previous"


def record(
    workspace: Workspace, experiment: str, settings: dict, fits: list[dict], metrics: dict
) -> Manifest:
    """The manifest of this result, written unless it is already there."""
    names = sorted({name for fit in fits for name in fit["datasets"].values()})
    headers = {name: integrity.header(workspace.dataset(name)) for name in names}
    contents = {name: header["content_hash"] for name, header in headers.items()}
    version = checksums.digest([settings, contents, fits], 10)
    path = workspace.versions / experiment / f"{version}.json"
    if path.exists():
        return read(path)
    origins = [json.loads(header["provenance"]) for header in headers.values()]
    libraries = sorted({pair for origin in origins for pair in origin["libraries"].items()})
    manifest = {
        "format_version": FORMAT_VERSION,
        "experiment": experiment,
        "version": version,
        "created": datetime.now(UTC).isoformat(),
        "settings": settings,
        "metrics": metrics,
        "code": {origin["recipe"]: origin["code"] for origin in origins},
        "libraries": {name: ", ".join(v for n, v in libraries if n == name) for name, _ in libraries},
        "contents": contents,
        "fits": fits,
    }
    atomic.write_text(path, dumps(manifest), durable=True)
    return manifest


def dumps(manifest: Manifest) -> str:
    """JSON with a line for each fit, which reads well in a diff."""
    head = json.dumps({key: value for key, value in manifest.items() if key != "fits"}, indent=1)
    fits = ",\n  ".join(map(json.dumps, manifest["fits"]))
    return f'{head[:-2]},\n "fits": [\n  {fits}\n ]\n}}\n'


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
        require_stored(workspace, manifest)
        _point(workspace, experiment, name, manifest["version"])
    return manifest


def untag(workspace: Workspace, experiment: str, name: str) -> None:
    _paths(workspace, experiment)
    if name in (CURRENT, PREVIOUS) or name not in refs(workspace, experiment):
        raise InputError(f"'{experiment}' has no tag {name!r}. See `gamelearn log {experiment}`.")
    (workspace.refs / experiment / name).unlink()


def require_stored(workspace: Workspace, manifest: Manifest, stage: str = "") -> None:
    """Raise unless the store holds the datasets of this version (of one `stage`), with their content."""
    for name, content in manifest["contents"].items():
        path = workspace.dataset(name)
        if name.startswith(stage) and not (
            path.exists() and integrity.header(path)["content_hash"] == content
        ):
            raise InputError(
                f"{path}, which version {manifest['version']} of '{manifest['experiment']}' needs, was removed or "
                f"replaced. `gamelearn show {manifest['experiment']} {manifest['version']}` gives the settings "
                "that made it."
            )


def _paths(workspace: Workspace, experiment: str) -> list[Path]:
    known = experiments(workspace)
    if experiment not in known:
        hint = suggest(experiment, known) if known else "Run `snakemake` first, or change to your workspace."
        raise InputError(f"There is no result of an experiment {experiment!r} here. {hint}")
    return sorted((workspace.versions / experiment).glob("*.json"))


def _point(workspace: Workspace, experiment: str, name: str, version: str) -> None:
    atomic.write_text(workspace.refs / experiment / name, version + "\n", durable=True)
