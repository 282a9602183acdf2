"""A simulator's function in a process of its own, which may hang or crash. It stays loaded from call to call."""

import os
import sys
import time
import traceback
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from gamelearn.errors import InputError
from gamelearn.samples.data_files import Activity
from gamelearn.samples.processes import ProcessGroup, ending
from gamelearn.samples.user_function import Caller, CallError, Function
from gamelearn.settings.simulator import SimulatorSettings

LOADING_SECONDS = 600  # at least; loading does not count towards a call's `timeout`


class Worker:
    def __init__(
        self, settings: SimulatorSettings, function: Function | None, answers: Path, stack: ExitStack
    ) -> None:
        self.settings, self.function, self.answers = settings, function, answers
        self.activity = Activity()
        self.pid: int | None = None
        self.modules: dict[Path, str] = {}
        stack.callback(self._dismiss)
        self._start()

    def imported(self) -> dict[Path, str]:
        return self.modules

    def __call__(self, actions: np.ndarray, keywords: Mapping[str, Any]) -> np.ndarray:
        if not self.pid:
            self._start()
        return self._exchange((actions, dict(keywords)), self.settings.timeout)

    def _start(self) -> None:
        sys.stdout.flush()
        self.group, (self.pipe, theirs) = ProcessGroup(), Pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setpgid(0, self.group.id)
                self.group.leader.stdin.close()  # type: ignore[union-attr]
                self.pipe.close()
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                if self.function:  # only a copy of this process has it
                    _serve(theirs, self.function, self.settings)
                else:
                    os.set_inheritable(theirs.fileno(), True)
                    os.execv(sys.executable, [sys.executable, "-uPm", __name__, str(theirs.fileno())])
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        theirs.close()
        timeout = self.settings.timeout and max(self.settings.timeout, LOADING_SECONDS)
        try:
            self._exchange(
                None if self.function else (sys.path, self.settings, self.answers),
                timeout,
                "while it was loaded",
            )
        except CallError as error:  # no action is to blame
            raise InputError(str(error)) from None

    def _exchange(self, request: Any, timeout: float | None, when: str = "in a call") -> Any:
        deadline = time.monotonic() + (timeout or np.inf)
        with suppress(EOFError, ConnectionError):
            self.pipe.send(request)
            # Its own children may hold the pipe open after it has died.
            while not self.pipe.poll(0.05) and self._alive():
                if time.monotonic() > deadline:
                    self._end()
                    raise CallError(
                        f"The simulator {self.settings.label} took more than {timeout:g} s {when}."
                    )
            if self.pipe.poll():
                answer, modules, activity = self.pipe.recv()
                self.modules |= modules
                self.activity.read |= activity.read
                self.activity.children |= activity.children
                if isinstance(answer, Exception):
                    raise answer
                return answer
        raise CallError(f"The simulator {self.settings.label} {ending(self._end())} {when}.")

    def _alive(self) -> bool:
        return bool(self.pid) and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE

    def _end(self) -> int:
        """Returns its return code."""
        if not (pid := self.pid):
            return 0
        self.pid, self.activity.children = None, True  # what it last did is not known
        self.group.end(pid)
        self.pipe.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _dismiss(self) -> None:
        """Let it exit by itself, so that it can flush its files and return its licence."""
        if self.pid:
            self.pipe.close()
            deadline = time.monotonic() + 2
            while self._alive() and time.monotonic() < deadline:
                time.sleep(0.005)
        self._end()


def _serve(pipe: Connection, function: Function | None = None, settings: Any = None) -> None:
    """Replies to each request with an answer or an error, the modules imported so far, and the files newly read."""
    request, answers = pipe.recv(), Path()
    if request:
        sys.path[:], settings, answers = request
    stack = ExitStack()  # never closed: the user's exit handlers need their modules
    try:
        call = Caller(settings, function, answers, stack)
    except InputError as error:
        pipe.send((error, {}, Activity()))
        return
    answer: Any = None
    with suppress(EOFError, ConnectionError):
        while True:
            sys.stdout.flush()
            pipe.send((answer, call.imported(), call.activity))
            call.activity.read.clear()
            request = pipe.recv()
            try:
                answer = call(*request)
            except InputError as error:
                answer = error


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
