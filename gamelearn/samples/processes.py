"""Processes that can be ended with all that they started, and that do not outlive this one."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil


class ProcessGroup:
    """Its leader waits on a pipe from this process, and kills the group when that closes, as after `kill -9`."""

    def __init__(self) -> None:
        self.leader = subprocess.Popen(
            ["sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.id = self.leader.pid

    def end(self, running: int | None) -> None:
        """`running` is a member that has not been waited for. Its children may have left the group, as MPI's do."""
        children: list[psutil.Process] = []
        with suppress(psutil.Error):
            children = psutil.Process(running).children(recursive=True) if running else []
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.id, signal.SIGKILL)
        if running:
            os.kill(running, signal.SIGKILL)
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        self.leader.communicate()


def ending(code: int) -> str:
    """How a process ended, from its return code."""
    return (
        f"exited with code {code}"
        if code >= 0
        else f"was ended by signal {-code} ({signal.strsignal(-code)})"
    )
