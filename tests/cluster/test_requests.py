"""What is asked of a cluster, and how its quirks are met. These need no cluster."""

import errno
import os
import re
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

import gamelearn
from gamelearn.cli.main import main
from gamelearn.pipeline import job, slurm
from gamelearn.pipeline.task import Job
from gamelearn.store.workspace import Workspace


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a stand-in for one of Slurm's commands on the PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\ncd '{tmp_path}'\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return write


def requests(project, *arguments, **settings):
    """Minutes and megabytes of each job, by rule, under the default resources of the Slurm profile."""
    project.simulate("def payoffs(actions): ...", checked=True, **settings)
    stated = yaml.safe_load((project.root / "profiles/slurm/config.yaml").read_text())["default-resources"]
    printed = project.snakemake(
        "-n", *arguments, "--default-resources", f"max_runtime={stated['max_runtime']}"
    )
    found = {}
    for rule, line in re.findall(r"^rule (\w+):.*?resources: (.*?)$", printed, re.MULTILINE | re.DOTALL):
        asked = dict(pair.split("=") for pair in line.split(", "))
        if rule != "all":
            found.setdefault(rule, []).append((int(asked["runtime"]), int(asked["mem_mb"])))
    return found


def test_calls_are_cut_into_jobs_under_the_profiles_limit(project):
    asked = requests(project, samples=20_000)
    assert len(asked["query"]) == 89  # of 9 batches of 25
    assert max(asked["query"])[0] == 10 + 225
    minutes, megabytes = asked["equilibria"][0]
    assert minutes >= 10 + 6
    assert megabytes >= 2100
    slow = requests(project, samples=10, timeout=3600)["query"]
    assert sorted(slow) == [(70, 2100)] + [(190, 2100)] * 3


def test_a_search_is_cut_into_a_chain_of_jobs(project):
    asked = requests(project, "--until", "samples", seek="equilibrium", samples=60, timeout=3600)["query"]
    assert len(asked) == 3 * 16  # 24 calls a link: half of the 3 that each of 16 workers has time for
    assert max(asked)[0] <= 240


def test_retries_stop_at_the_limit_and_checks_get_what_the_simulator_gets(project):
    assert max(requests(project, "--attempt", "4", samples=2000)["query"]) == (240, 8 * 2100)
    allowed = ["--set-resources", "query:mem=30GB", "query:runtime=3h"]
    assert requests(project, *allowed, samples=25)["equilibria"] == [(180, 30_000)]


def test_a_block_of_the_largest_game_is_given_its_table_and_at_most_4_gb(project):
    project.configure(game={"players": 100_000}, oracle={"samples": 800}, estimator={})
    printed = project.snakemake("-n", "--until", "block")
    asked = re.findall(r"^rule block:.*?mem_mb=(\d+)", printed, re.MULTILINE | re.DOTALL)
    assert 1.05 * 3700 < int(min(asked)) <= int(max(asked)) <= 4096  # 3,700 MB is the measured peak


def adapted(program, accounting, age, command):
    program("scontrol", f"echo 'AccountingStorageType   = {accounting}\nMinJobAge = {age} sec'")
    settings = SimpleNamespace(status_command=command, init_seconds_before_status_checks=40)
    executor = type(
        "Executor",
        (),
        {"next_seconds_between_status_checks": RemoteExecutor.next_seconds_between_status_checks},
    )
    slurm.adapt(
        SimpleNamespace(
            executor_plugin=SimpleNamespace(name="slurm", executor=executor), executor_settings=settings
        )
    )
    running = executor()
    running.next_seconds_between_status_checks = 180
    return settings.status_command, running.next_seconds_between_status_checks


@pytest.mark.parametrize(
    ("accounting", "age", "command", "expected"),
    [
        ("accounting_storage/slurmdbd", 15, "sacct", ("sacct", 180)),
        ("accounting_storage/slurmdbd", 60, "squeue", ("squeue", 20)),  # the profile of release 0.1
        ("accounting_storage/none", 15, "sacct", ("squeue", 5)),
        ("(null)", 180, "sacct", ("squeue", 60)),
        ("(null)", 0, "sacct", ("squeue", 180)),  # it never forgets
    ],
)
def test_a_finished_job_is_seen_before_slurm_forgets_it(program, accounting, age, command, expected):
    assert adapted(program, accounting, age, command) == expected


@pytest.mark.parametrize(
    ("refusal", "queue", "outcome"),
    [
        ("QOSMaxSubmitJobPerUserLimit", "echo 16", (0, "17 a b\n", "")),
        ("AssocGrpSubmitJobsLimit", "echo 16", (0, "17 a b\n", "")),
        ("AssocMaxSubmitJobLimit", "true", (1, "", "AssocMaxSubmitJobLimit\n")),
        ("Invalid account", "echo 16", (1, "", "Invalid account\n")),
    ],
)
def test_a_full_queue_is_waited_for_and_any_other_refusal_is_not(program, refusal, queue, outcome):
    adapted(program, "(null)", 0, "sacct")
    program("squeue", queue)
    program("sleep", "true")
    program(
        "sbatch",
        f'echo >> tries; [ $(wc -l < tries) = 12 ] && echo 17 "$1" && exit; echo {refusal} >&2; exit 1',
    )
    done = subprocess.run("sbatch 'a b'", shell=True, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == outcome


@pytest.mark.parametrize("late", ["", "coefficient"])
def test_a_store_that_is_slow_to_show_is_waited_for(finished, monkeypatch, late):
    monkeypatch.chdir(finished.root)
    (output,), (graph,) = Path().glob("data/stages/demo/graph/*/*"), finished.stores("graph")
    (estimate,), described = finished.stores("estimate"), Job.load(Workspace(), output.name)
    graph.rename("before")
    (estimate / late).rename("hidden")
    if not late:
        described.latency = 0
        described.save(Workspace())
        with pytest.raises(SystemExit, match=r"is not there.*latency-wait") as stopped:
            job.main(str(output))
        assert "moved" not in str(stopped.value)
    described.latency = 60
    described.save(Workspace())
    threading.Timer(0.7, os.rename, [finished.root / "hidden", estimate / late]).start()
    job.main(str(output))
    assert len(gamelearn.open_version("demo").edges) == 24
    assert not Path("data/damaged").exists()


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_is_named(finished, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.raises(SystemExit, match=r"a copy/.*does not support `flock`.*Move the workspace"):
        main(["-C", str(finished.root), "gc"])
