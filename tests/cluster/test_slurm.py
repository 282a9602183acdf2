"""Against the one-node cluster of `make test-slurm`, which has no accounting and forgets a job after 15 seconds."""

import os
import shutil
import subprocess
import time

import pytest
import xarray as xr

pytestmark = pytest.mark.slurm
SLOW = """
import time

def payoffs(actions):
    time.sleep(25 * (len(actions) == 60))
    return actions[:, :, 0] * (actions[:, [1, 2, 0], 0] - actions[:, :, 0])
"""


def submit(project, *arguments, cancel="nothing", **options):
    """Runs on the cluster, and returns each job's comment, state, memory, time limit and cores."""
    command = ["squeue", "--noheader", "--me", "--states", "all", "--format", "%i %k %T %m %l %C"]
    earlier = {line.split()[0] for line in subprocess.check_output(command, text=True).splitlines()}
    with (project.root / "printed").open("w") as printed:
        run = project.start("snakemake", "--profile", "profiles/slurm", *arguments, stdout=printed, **options)
    jobs, deadline = {}, time.monotonic() + 600
    while run.poll() is None and time.monotonic() < deadline:
        for number, *job in map(str.split, subprocess.check_output(command, text=True).splitlines()):
            if number not in earlier:
                jobs[int(number)] = job
            if cancel in job[0] and job[1] == "RUNNING":
                subprocess.check_call(["scancel", number])
                cancel = "nothing"
        time.sleep(0.3)
    run.kill()
    assert run.returncode == 0, (project.root / "printed").read_text()
    return [jobs[number] for number in sorted(jobs)]


def test_a_cluster_gives_the_local_result_and_retries_a_cancelled_job(project):
    project.configure(game={"players": 140, "in_degree": 2}, estimator={}, blocks=2).snakemake()
    local = project.version()["contents"]
    for made in ("data", "results", ".snakemake"):
        shutil.rmtree(project.root / made)

    jobs = submit(project, "--jobs", "1", cancel="rule_block")
    assert project.version()["contents"] == local
    blocks = [job for job in jobs if "rule_block" in job[0]]
    assert [job[1] for job in blocks] == ["CANCELLED", "COMPLETED", "COMPLETED"]
    first, second = (job for job in blocks if job[0] == blocks[0][0])
    assert int(second[2].rstrip("M")) == 2 * int(first[2].rstrip("M"))
    assert (first[3], second[3]) == ("10:00", "20:00")
    assert {job[4] for job in blocks} == {
        "2"
    }  # jobs on a cluster do not share cores, however few `--jobs` are
    assert not any("publish" in job[0] for job in jobs)


def test_a_slow_simulator_behind_a_full_queue_needs_no_retry(project, tmp_path):
    refusals = tmp_path / "refusals"
    (tmp_path / "sbatch").write_text(f"""#!/bin/sh
        case "$*" in *--wrap*rule_query*|*rule_query*--wrap*) printf . >> {refusals};; esac
        [ -e {refusals} ] && [ $(wc -c < {refusals}) -le 4 ] && echo AssocMaxSubmitJobLimit >&2 && exit 1
        exec {shutil.which("sbatch")} "$@"
    """)
    (tmp_path / "sbatch").chmod(0o755)
    project.simulate(SLOW, checked=True, samples=60, batch=60)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    jobs = submit(project, "--set-resources", "query:mem_mb=3000", env=environment)
    assert refusals.read_text() == "....."
    asked = {job[0].split("_")[1]: job[1:4] for job in jobs}
    assert asked["query"] == ["COMPLETED", "3000M", "1:10:00"]
    assert asked["equilibria"][:2] == ["COMPLETED", "3000M"]


COUNTED = """
import time

def payoffs(actions, pull):
    time.sleep(0.3)
    with open("paid", "a") as file:
        file.write("".join(f"{pull} {row.ravel().tolist()}\\n" for row in actions))
    x = actions[:, :, 0]
    return x * (pull + 0.4 * x[:, [1, 2, 0]]) - x**2 / 2
"""


def test_a_search_under_conditions_survives_a_cancelled_worker_and_pays_once(project):
    (project.root / "sim.py").write_text(COUNTED)
    simulator = {
        "function": "sim.py:payoffs",
        "players": 3,
        "seek": "equilibrium",
        "conditions": {"pull": [0.1, 0.3]},
    }
    jobs = submit(project.configure(game=None, oracle=None, simulator=simulator), cancel="rule_query")
    assert "CANCELLED" in [job[1] for job in jobs]
    found, paid = (
        xr.open_zarr(project.root / "results/demo/equilibria.zarr"),
        (project.root / "paid").read_text().splitlines(),
    )
    assert found["converged"].values.item()
    assert abs(found["action"] - found["pull"] / 0.6).max() < 0.02
    assert found["calls"].values.item() == len(paid) == len(set(paid))
