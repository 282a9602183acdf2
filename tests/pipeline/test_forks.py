import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from gamelearn.store.workspace import Workspace

# As Snakemake does, it starts the server and a job, and waits for the job whatever happens.
RUN = """
import os, signal, subprocess, sys
from gamelearn.pipeline import forks, local
local.start_fork_server()
print(oct(os.stat(os.path.dirname(os.environ[forks.ADDRESS])).st_mode), flush=True)
signal.signal(signal.SIGINT, lambda *_: None)
print(subprocess.call([sys.executable, "-m", forks.__name__, "data/stages/a/b/c/key"]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")
def test_ctrl_c_ends_a_job_that_waits_for_the_private_server(tmp_path):
    """The job's description is a pipe, which holds the server up as a slow import does."""
    description = Workspace(tmp_path).jobs / "key.json"
    description.parent.mkdir(parents=True)
    os.mkfifo(description)
    with subprocess.Popen(
        [sys.executable, "-c", RUN],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            assert run.stdout.readline() == "0o40700\n"
            with description.open("w"):
                os.killpg(run.pid, signal.SIGINT)
                assert int(run.communicate(timeout=20)[0]) == -signal.SIGINT
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
