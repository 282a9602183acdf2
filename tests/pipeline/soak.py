"""Kills runs at random moments, and checks that the same plain command then gives an undisturbed run's hashes.

python tests/pipeline/soak.py [KILLS]
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from gamelearn.pipeline.shipped import init
from gamelearn.store import integrity

SNAKEMAKE = Path(sys.executable).with_name("snakemake")
FULL = {
    "game": {"players": 66, "in_degree": 1},
    "oracle": {"samples": 200},
    "equilibria": {"starts": 2, "refits": 0},
    "blocks": 2,
}
BLOWS = {
    "kill -9 of everything": lambda pid: os.killpg(pid, signal.SIGKILL),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
    "kill -9 of Snakemake alone": lambda pid: os.kill(pid, signal.SIGKILL),
}


def run(root):
    done = subprocess.run([SNAKEMAKE], cwd=root, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads((root / "results/demo/version.json").read_text())["contents"]


def workspace(root, settings):
    init(root)
    (root / "config.yaml").write_text(json.dumps({"experiments": {"demo": settings}}))
    return root


def soak(folder, settings, kills, seed=0):
    """Yields a line for each kill that was survived."""
    rng, start = random.Random(seed), time.monotonic()
    expected = run(workspace(folder / "undisturbed", settings))
    duration = time.monotonic() - start
    while kills:
        root, blow = workspace(Path(tempfile.mkdtemp(dir=folder)), settings), list(BLOWS)[kills % len(BLOWS)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([SNAKEMAKE], cwd=root, start_new_session=True, **quiet)
        with suppress(subprocess.TimeoutExpired):
            process.wait(moment := rng.uniform(0, duration))
        if process.poll() is not None:  # it was quicker than the first run, so aim earlier
            duration = moment
            continue
        BLOWS[blow](process.pid)
        process.wait(120)
        if (root / "results/demo").exists():
            integrity.check(root / "results/demo")
        assert run(root) == expected, f"{blow} after {moment:.2f} s"
        yield f"{blow} after {moment:.2f} of {duration:.2f} s: resumed to the same hashes"
        kills -= 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for line in soak(Path(scratch), FULL, int(sys.argv[1]) if sys.argv[1:] else 50):
            print(line, flush=True)
