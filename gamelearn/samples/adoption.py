"""Keeping a simulator's answers through an edit that the user knows to be harmless."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.samples import answers, sources
from gamelearn.samples.simulator_version import RECORD, Version, read_record, without_record

ASIDE = ".aside"  # ends the name of a batch during which a file was edited


def predecessor(version: Version) -> Path | None:
    """The version that was last asked the same questions, with the files as they were before."""
    earlier = (path for path, record in version.related().items() if version.asks_as(record))
    return next((path for path in earlier if _paid(path) and not version.fitting(read_record(path))), None)


def unrecorded_matches(version: Version) -> Iterator[Path]:
    """The folders without a record whose actions are those of this design."""
    possible = version.settings.function and not version.settings.parameters
    for path in without_record(version.folder) if possible else ():
        from gamelearn.samples.designs import simulator_design

        for batch in sorted(path.glob("seed-*/replicate-*/*.npz"))[:1]:
            seed, replicate = (
                int(folder.name.partition("-")[2]) for folder in (batch.parents[1], batch.parent)
            )
            row, action = int(batch.name.partition("-")[0]), answers.read(batch)[0][0]
            expected = simulator_design(version.settings, row + 1, seed, replicate)[row]
            if action.shape == expected.shape and abs(action - expected).max() <= 1e-12 * abs(expected).max():
                yield path


def adopt(versions: Iterable[Version], source: str | None = None) -> list[str]:
    """Give each simulator the answers from before its last edit, or those in the folder `source`. Says what it did."""
    found = {}
    for version in versions:
        last = predecessor(version)
        paths = [last] if last and not source else list(unrecorded_matches(version))
        paths += [path for path, record in version.related().items() if source and version.asks_as(record)]
        for path in paths:
            if path.name == source or (not source and _paid(path) > answers.count(version.path)):
                found[version.path, path] = version, *_edit(version, path)
    if len({identity for _, _, identity in found.values()}) > 1:
        lines = (
            f"\n  {path.name}: {one.settings.label}, {edit}" for (_, path), (one, edit, _) in found.items()
        )
        raise InputError(
            f"These are answers from before different edits. Choose with `--from`:{''.join(lines)}"
        )
    told = []
    for (_, path), (version, edit, _) in found.items():
        version.adopt(path)
        for batch in path.rglob(f"*{aside_suffix(version)}"):
            if not (kept := batch.with_name(batch.name.partition(".")[0] + ".npz")).exists():
                batch.rename(kept)
        told.append(
            f"{version.settings.label} keeps the answers in {sources.relative(path, version.root)} ({edit})."
        )
    return told


def aside_suffix(version: Version) -> str:
    """Names the files as they are after the edit, so that adopting another edit leaves the batch aside."""
    return f".{digest(version.now.declared)}{ASIDE}"


def _paid(path: Path) -> int:
    return answers.count(path) + sum(1 for _ in path.rglob(f"*{ASIDE}"))


def _edit(version: Version, path: Path) -> tuple[str, str]:
    """What was edited since these answers, in words and as a digest."""
    if not (path / RECORD).exists():
        return f"{answers.count(path):,} answers without a record", path.name
    state = read_record(path).states[-1]
    changed = version.changes(state)
    return f"{', '.join(changed) or 'nothing'} changed", digest(
        [(state.declared | state.imported | state.read).get(name) for name in changed]
    )
