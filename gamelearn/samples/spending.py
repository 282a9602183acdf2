"""What a run is about to buy from simulators, said before it does. Nothing here imports numpy unless it must."""

import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gamelearn.errors import InputError
from gamelearn.samples import answers
from gamelearn.samples.adoption import predecessor, unrecorded_matches
from gamelearn.samples.git_ignore import keep_in_git
from gamelearn.samples.simulator_version import (
    ANSWERS,
    RECORD,
    Version,
    digests,
    read_record,
    records,
    without_record,
)
from gamelearn.settings.config import Point, resolve
from gamelearn.settings.simulator import SimulatorSettings

FORGOTTEN = "forgotten.json"  # manifests and folders that no longer stop a run


class Request(NamedTuple):
    """A simulator, and the designs that are wanted of it."""

    settings: SimulatorSettings
    seed: int
    replicates: range

    def missing(self, version: Path) -> dict[tuple[int, int], int]:
        """The calls that each seed and replicate still needs; of a search, the most."""
        return {
            (self.seed, r): answers.calls_needed(self.settings, version, self.seed, r)
            for r in self.replicates
        }


def requests(points: Iterable[Point]) -> list[Request]:
    experiments = (point.settings for point in points)
    return [Request(one.simulator, one.seed, range(one.replicates)) for one in experiments if one.simulator]


def review(points: list[Point], dry: bool, folder: Path) -> list[str]:
    """What changed and how many calls follow, in words. Raises rather than buy what was bought before."""
    return list(_announcements([(request, _version(request, folder, dry)) for request in requests(points)]))


def review_one(request: Request, folder: Path) -> Path:
    """Likewise in Python, which speaks only of a new version. Returns the version's folder."""
    version = _version(request, folder, dry=False)
    if version.folder.match(ANSWERS):
        keep_in_git(version.folder.parent)
    for line in _announcements([(request, version)], only_changes=True):
        print(f"gamelearn: {line}", file=sys.stderr)
    return version.path


def forget(folder: Path) -> int:
    """Let runs go on without the answers that are gone or cannot be placed. Returns how many such there are."""
    names = {manifest.name for manifest, _ in _lost(folder)} | {path.name for path in without_record(folder)}
    before = _forgotten(folder)
    if names - before:
        with answers.locked(folder), answers.written(folder / FORGOTTEN) as file:
            file.write(json.dumps(sorted(names | before)).encode())
    return len(names - before)


def problems(root: Path) -> Iterator[str]:
    """Whatever is wrong with a workspace's answers."""
    folder = root / ANSWERS
    for path in [*sorted(folder.glob(f"*/{RECORD}")), *sorted(folder.rglob("*.npz"))]:
        try:
            read_record(path.parent) if path.name == RECORD else answers.read(path)
        except InputError as error:
            yield str(error)
            if path.name == RECORD:
                return
    yield from dict.fromkeys(_gone(*lost, folder) for lost in _lost(folder))


def _version(request: Request, folder: Path, dry: bool) -> Version:
    version = Version(request.settings, folder)
    # The answers of release 0.1 are recorded even in a dry run: after the next edit, nothing would find them.
    if not dry or (not (version.path / RECORD).exists() and answers.count(version.path)):
        version.use()
    if not dry and not answers.count(version.path):  # failures say nothing until some call has succeeded
        for failure in version.path.rglob("*.failed-*"):
            failure.unlink(missing_ok=True)
    return version


def _announcements(placed: list[tuple[Request, Version]], only_changes: bool = False) -> Iterator[str]:
    calls: dict[tuple[Path, int, int], int] = {}
    reasons: dict[str, None] = {}
    in_use = {version.path for _, version in placed}
    lost = cache(lambda folder: list(_lost(folder)))
    for request, version in placed:
        if any((missing := request.missing(version.path)).values()):
            _require_kept(request, version, lost(version.folder))
            reasons |= {} if answers.count(version.path) else dict.fromkeys(_what_changed(version, in_use))
        for design, rows in missing.items():
            calls[version.path, *design] = max(rows, calls.get((version.path, *design), 0))
    if (total := sum(calls.values())) and (reasons or not only_changes):
        most = "Up to " if any(request.settings.seek for request, _ in placed) else ""
        yield " ".join(
            [*reasons, f"{most}{total:,} {'calls' if total > 1 else 'call'} of the simulator will follow."]
        )


def _what_changed(version: Version, in_use: set[Path]) -> Iterator[str]:
    """The other points of a sweep, which are `in_use`, are not earlier versions."""
    others = (
        record for path, record in version.related().items() if path not in in_use and answers.count(path)
    )
    if earlier := predecessor(version):
        yield (
            f"{', '.join(version.changes(read_record(earlier).states[-1]))} changed, so the earlier answers are "
            "not used. If the edit changes no answer, stop and run `gamelearn adopt`."
        )
    elif record := next(others, None):
        old, new = record.questions, version.questions
        keys = [key for key in new | old if new.get(key) != old.get(key)]
        yield f"`{'`, `'.join(keys)}` changed, so the earlier answers are not used."


def _require_kept(request: Request, version: Version, losses: list[tuple[Path, Request]]) -> None:
    for manifest, lost in losses:
        if digests(lost.settings) == version.questions and lost.seed == request.seed:
            raise InputError(_gone(manifest, lost, version.folder))
    if not answers.count(version.path) and not predecessor(version):
        for path in unrecorded_matches(version):
            if path.name not in _forgotten(version.folder):
                raise InputError(
                    f"{path} holds answers to this design from before the last edit of the simulator, and no "
                    "record says what the edit was. Nothing was asked. If it changes no answer, run "
                    "`gamelearn adopt`. Otherwise run `gamelearn forget`, which deletes nothing."
                )


def _lost(folder: Path) -> Iterator[tuple[Path, Request]]:
    """The manifests of results whose answers are gone."""
    known, unknown, forgotten = records(folder), without_record(folder), _forgotten(folder)
    for manifest in sorted(folder.parent.glob("versions/*/*.json")) if folder.match(ANSWERS) else ():
        try:
            result = json.loads(manifest.read_bytes())
            settings, used = result["settings"], result.get("answers")  # format 1 does not name them
            wanted = "simulator" in settings and manifest.name not in forgotten
            points = resolve({"experiments": {"past": settings}})["past"] if wanted else []
        except (ValueError, KeyError, TypeError):  # `verify` reports a damaged manifest
            continue
        for request in requests(points):
            asked = digests(request.settings)
            holders = [*unknown, *(path for path, record in known.items() if record.questions == asked)]
            if all(any(request.missing(path).values()) for path in holders if not used or path.name in used):
                yield manifest, request


def _gone(manifest: Path, request: Request, folder: Path) -> str:
    return (
        f"Version {manifest.stem} of '{manifest.parent.name}' was made from answers of {request.settings.label} "
        f"that are gone from {folder}. Copy them back, or run `gamelearn forget` to have them asked again."
    )


def _forgotten(folder: Path) -> set[str]:
    return set(json.loads((folder / FORGOTTEN).read_bytes())) if (folder / FORGOTTEN).exists() else set()
