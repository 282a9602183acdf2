"""A simulator that is a program. Each call has a folder of its own, and no shell takes part."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from gamelearn.errors import InputError
from gamelearn.samples.data_files import Activity, DataFiles
from gamelearn.samples.processes import ProcessGroup, ending
from gamelearn.samples.sources import absolute, relative, stamps
from gamelearn.samples.user_function import CallError
from gamelearn.settings import command_line
from gamelearn.settings.simulator import SimulatorSettings

CALLS = "logs/calls"


class Command:
    def __init__(self, settings: SimulatorSettings, answers: Path) -> None:
        self.settings, self.root, self.activity = settings, Path.cwd(), Activity(children=True)
        self.data, self.named = DataFiles(answers), set[str]()

    def imported(self) -> dict[Path, str]:
        return {}

    def __call__(self, actions: np.ndarray, keywords: Mapping[str, Any]) -> np.ndarray:
        """The payoffs (1, player) at one joint action. The call's folder is kept only if it fails."""
        (action,), words = actions, command_line.split(self.settings.label)
        command_line.require_used(words, keywords)
        (self.root / CALLS).mkdir(parents=True, exist_ok=True)
        folder = Path(mkdtemp(dir=self.root / CALLS, prefix="call-"))
        files = {name: folder / f"{name}.txt" for name in command_line.FILES}
        files["actions"].write_text("".join(" ".join(map(repr, row)) + "\n" for row in action.tolist()))
        files["payoffs"].write_bytes(bytes(32 * len(action)))  # a full disk shows before the call is paid for
        files["payoffs"].unlink()
        values = {**keywords, **{name: str(path) for name, path in files.items()}}
        arguments = [command_line.anchored(command_line.filled(word, values), self.root) for word in words]
        self._note_named(arguments)
        problem = self._run(arguments, folder)
        try:
            if problem:
                raise ValueError(problem)
            payoffs = _read(files["payoffs"], len(action))
        except ValueError as error:
            with (folder / "output.txt").open("rb") as output:
                output.seek(max(0, output.seek(0, 2) - 2000))
                last = output.read().decode(errors="replace")
            raise CallError(
                f"The simulator `{self.settings.label}` {error}. Its files and output are in "
                f"{relative(folder, self.root)}.\n\n{last}".rstrip()
            ) from None
        shutil.rmtree(folder, ignore_errors=True)
        return payoffs

    def _note_named(self, arguments: list[str]) -> None:
        """What the program opens is not heard, so it is taken to read the files and folders that it is given."""
        for name in {command_line.named_path(word, self.root) for word in arguments} - self.named:
            path = absolute(self.root, name)
            if any(map(path.is_relative_to, (self.root / "logs", self.root / "results"))):
                continue
            self.named.add(name)
            if path.is_file() or self.root in path.parents:
                self.activity.read |= {file for file in stamps(path) if self.data.is_users(file, self.root)}

    def _run(self, arguments: list[str], folder: Path) -> str:
        """What went wrong, if anything."""
        with (folder / "output.txt").open("wb") as output:
            group = ProcessGroup()
            try:
                process = subprocess.Popen(
                    arguments,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    process_group=group.id,
                )
            except OSError as error:
                group.end(None)
                shutil.rmtree(folder)
                raise InputError(
                    f"simulator: cannot run {relative(Path(arguments[0]), self.root)}: {error.strerror}. It must be on "
                    "the PATH or in the workspace, and executable; a script needs a first line such as `#!/bin/sh`."
                ) from None
        try:
            return ending(code) if (code := process.wait(self.settings.timeout)) else ""
        except subprocess.TimeoutExpired:
            return f"took more than {self.settings.timeout:g} s"
        finally:
            group.end(process.pid if process.returncode is None else None)
            process.wait()


def _read(file: Path, players: int) -> np.ndarray:
    if not file.is_file():
        raise ValueError(f"wrote no {file.name}")
    words = file.read_text("utf-8-sig", "replace").split()
    payoffs = []
    for word in words:
        try:  # as R and Fortran write them
            payoffs.append(np.nan if word == "NA" else float(re.sub("[dD]", "e", word)))
        except ValueError:
            raise ValueError(
                f"wrote {word!r:.40} into {file.name}, where only numbers and spaces belong"
            ) from None
    if len(payoffs) != players:
        raise ValueError(
            f"wrote {len(payoffs)} numbers into {file.name}, not one for each of {players} players"
        )
    return np.array([payoffs])
