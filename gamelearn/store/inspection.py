"""The check for damage before a run. A folder is read only if its files have changed since it was found intact."""

import json
import sys
from collections.abc import Collection
from pathlib import Path

from gamelearn.errors import DamageError
from gamelearn.store import atomic, integrity, upkeep, versions
from gamelearn.store.workspace import Workspace


class Inspection:
    def __init__(self, workspace: Workspace, mend: bool) -> None:
        self.workspace, self.mend = workspace, mend  # whether to set damaged stores aside
        self.before, self.signatures = atomic.read_cache(workspace.inspected), dict[str, str]()

    def absent(self, names: Collection[str], shown: set[str]) -> set[str]:
        """Looking into all of a sweep's datasets would be slow, so those not `shown` wait until `verify` asks."""
        watched = shown if self.workspace.inspected.exists() else names
        stores = {name: self.workspace.dataset(name) for name in names}
        return {
            name
            for name, store in stores.items()
            if not (self.intact(store) if name in watched else store.exists())
        }

    def shows(self, experiment: str, manifest: Path) -> bool:
        """Whether `results/` holds this version, whole, and it is the current one."""
        folder = self.workspace.results / experiment
        if not (manifest.exists() and (folder / "version.json").exists() and self.intact(folder)):
            return False
        current = versions.refs(self.workspace, experiment).get(versions.CURRENT)
        recorded = self.workspace.versions / experiment / f"{current}.json"
        return recorded.exists() and all(
            atomic.read_cache(path).get("version") == current for path in (manifest, folder / "version.json")
        )

    def intact(self, folder: Path) -> bool:
        if not folder.exists():
            return False
        signature = integrity.signature(folder)
        if self.before.get(str(folder)) != signature:
            try:
                integrity.check(folder)
            except DamageError as error:
                stored = folder.parent.parent == self.workspace.store
                told = upkeep.set_aside(self.workspace, error) if stored and self.mend else error
                print(f"gamelearn: {told} It has to be made again.", file=sys.stderr)
                return False
        self.signatures[str(folder)] = signature
        return True

    def save(self) -> None:
        atomic.write_text(self.workspace.inspected, json.dumps(self.signatures))
