"""Against the one-node cluster of `make test-slurm`."""

import shutil
import subprocess
import time

import pytest

pytestmark = pytest.mark.slurm


def squeue(*arguments):
    return subprocess.check_output(["squeue", "--noheader", *arguments], text=True).splitlines()


def test_a_cluster_gives_the_local_result_and_retries_a_cancelled_job(project):
    project.configure(game={"players": 140, "in_degree": 2}, estimator={}, blocks=3).snakemake()
    local = project.version()["contents"]
    for made in ("data", "results", ".snakemake"):
        shutil.rmtree(project.root / made)

    quick = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
    run, cancelled = project.start("snakemake", "--profile", "profiles/slurm", *quick), None
    while not cancelled and run.poll() is None:
        running = [line for line in squeue("--states", "RUNNING", "--format", "%i %k") if "block" in line]
        if running:
            cancelled, comment = running[0].split()
            subprocess.check_call(["scancel", cancelled])
        time.sleep(0.05)
    printed = run.communicate(timeout=600)[0]
    assert run.returncode == 0, printed
    assert project.version()["contents"] == local

    jobs = [line.split() for line in squeue("--states", "all", "--sort", "i", "--format", "%k %T %m %l")]
    assert sum("block" in job[0] and job[1] == "COMPLETED" for job in jobs) == 3
    first, second = (job for job in jobs if job[0] == comment)
    assert (first[1], second[1]) == ("CANCELLED", "COMPLETED")
    assert int(second[2].rstrip("M")) == 2 * int(first[2].rstrip("M"))
    assert first[3] != second[3]
    assert not any("publish" in job[0] for job in jobs)
