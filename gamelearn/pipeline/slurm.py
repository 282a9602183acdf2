"""What Slurm's executor needs to be told about the cluster at hand."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

from gamelearn.errors import InputError
from gamelearn.pipeline.shipped import SNAKEFILE


def max_runtime(workflow: Any) -> int | None:
    """The most minutes that a job may ask for, if the profile states that among its default resources."""
    stated = (workflow.resource_settings.default_resources or {}).get("max_runtime")
    minutes = getattr(stated, "raw", stated)
    if minutes is not None and not re.fullmatch(r"[1-9]\d*", str(minutes)):
        raise InputError(f"default-resources: max_runtime: expected a number of minutes, not {minutes!r}.")
    return None if minutes is None else int(minutes)


def adapt(workflow: Any) -> None:
    if workflow.executor_plugin.name != "slurm":
        return
    os.environ["PATH"] = f"{Path(SNAKEFILE).with_name('bin')}{os.pathsep}{os.environ['PATH']}"  # our `sbatch`
    told = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    cluster, settings = dict(re.findall(r"^(\w+) *= *(\S+)", told, re.MULTILINE)), workflow.executor_settings
    if cluster.get("AccountingStorageType") in ("accounting_storage/none", "(null)"):
        settings.status_command = "squeue"  # `sacct` would never see a job
    if settings.status_command == "squeue" and (age := int(cluster.get("MinJobAge", 0))):
        # `squeue` forgets a job this long after its end, and the executor, whose pauses grow to three minutes,
        # would then wait for it for ever. It has no setting for the longest pause.
        settings.init_seconds_before_status_checks = min(settings.init_seconds_before_status_checks, age // 3)
        executor = workflow.executor_plugin.executor
        pause = executor.next_seconds_between_status_checks
        executor.next_seconds_between_status_checks = pause.getter(
            lambda self: min(pause.fget(self), age / 3)
        )
