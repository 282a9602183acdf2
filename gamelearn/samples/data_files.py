"""The files that a simulator reads, told apart from those that it writes. Nothing here imports numpy."""

import os
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import gettempdir

from gamelearn.files.checksums import digest, file_sum
from gamelearn.samples import sources

OUTPUTS = "outputs.txt"  # beside the versions, since a cache outlives the one that wrote it
_SYSTEM = ("/dev", "/etc", "/opt", "/proc", "/run", "/sys", "/tmp", "/usr", "/var", "/Library", "/System")
_OURS = ("store", "stages", "versions", "refs", "edited", "damaged")


@dataclass
class Activity:
    """What a simulator did besides answering."""

    read: set[Path] = field(default_factory=set)
    children: bool = False  # whether it has started processes, whose writing is not heard


class DataFiles:
    """Those of the simulators whose answers are in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, Path.cwd()
        self.declared: set[Path] = set()
        # Not while a file is being opened: `gettempdir` opens one itself, and holds a lock.
        self.system = [Path(name) for name in (*_SYSTEM, gettempdir(), sys.prefix, sys.base_prefix)]

    def is_users(self, file: Path, home: Path) -> bool:
        """A system's folder holds the user's files only where it holds their simulator too, which is in `home`."""
        shared = [Path(os.path.commonpath([file, folder])) for folder in (self.root, home)]
        for system in self.system:
            inside = (one in (self.root, home) if one == system else system in one.parents for one in shared)
            if system in file.parents and not any(inside):
                return False
        hidden = re.search(r"(^|/)\.\w|\.(egg|dist)-info/|\.pyc$|\n", os.path.relpath(file, home))
        ours = [self.folder, *(self.folder.parent / name for name in _OURS)]
        return sources.is_users(file) and not hidden and not any(map(file.is_relative_to, ours))

    def outputs(self) -> set[Path]:
        """All that a simulator has ever written. They never count."""
        file = self.folder / OUTPUTS
        lines = os.fsdecode(file.read_bytes()).splitlines() if file.exists() else []
        return {sources.absolute(self.root, line) for line in lines}

    def declare_output(self, file: Path) -> None:
        if file not in self.declared:
            self.declared.add(file)
            with (self.folder / OUTPUTS).open("ab") as outputs:
                outputs.write(os.fsencode(sources.relative(file, self.root)) + b"\n")

    def digest(self, file: Path) -> str:
        """A large file is hashed again only after it was touched."""
        status = file.stat()
        if status.st_size < 2**20:
            return sources.code_digest(file)
        stamp = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        kept = self.folder / ".sums" / digest(stamp)
        if kept.exists() and len(sum := kept.read_text()) == 64:
            return sum
        settled = time.time() - status.st_ctime > 1  # or a further edit could leave the same stamp
        sum = file_sum(file)
        if settled:
            with suppress(OSError):
                kept.parent.mkdir(exist_ok=True)
                kept.with_name(".gitignore").write_text("*\n")
                kept.write_text(sum)
        return sum
