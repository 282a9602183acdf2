# What the rules share. Their functions ask the plan, which reading the config has made.
import os
import re
import sys
from pathlib import Path

from gamelearn.pipeline.run import Run
from gamelearn.pipeline.sizing import BASE_MEGABYTES, MARGIN, SPARE_MINUTES
from gamelearn.store.results_folder import STORES, ResultsFolder, stores_of
from gamelearn.store.workspace import Workspace

RUN = Run(workflow, config)

# Jobs use Snakemake's own interpreter, since an environment that is not activated is not on the PATH.
os.environ.update(GAMELEARN_PYTHON=sys.executable)
PYTHON = '"$GAMELEARN_PYTHON" -u -X faulthandler -m gamelearn.pipeline.forks'
COMPUTE = f"{PYTHON} {{output:q}} 3>&2 2>&1 | tee {{log:q}}"
# There are many of these jobs, so what a simulator prints is shown only if it fails.
ASK = f"{PYTHON} {{output:q}} 3>&2 > {{log:q}} 2>&1 || (tail -n 100 {{log:q}} >&2; exit 1)"
PLACE = f"{PYTHON} {{params.version:q}} {{wildcards.name:q}} 3>&2 2>&1 | tee {{log:q}}"
EXPERIMENTS = "|".join(map(re.escape, RUN.experiments)) or "(?!)"


def environment(wildcards):
    """The conda environment that gamelearn is installed in, if it is one."""
    return sys.prefix if Path(sys.prefix, "conda-meta").exists() else None


def made_by(rule):
    """The outputs of this rule that a job reads; none if its experiment has no such stage."""

    def outputs(wildcards):
        job = RUN.job(wildcards.key)
        paths = job.after.get(rule, [])
        # The key covers the inputs. Their times, which copying a workspace shuffles, must not undo a finished run.
        return [ancient(path) for path in paths] if job.experiment in RUN.settled else paths

    return outputs


def cores(wildcards):
    return RUN.job(wildcards.key).threads


def memory(wildcards, attempt):
    """In megabytes. Each retry asks for twice as much."""
    return int(BASE_MEGABYTES + RUN.job(wildcards.key).megabytes) * 2 ** (attempt - 1)


def minutes(wildcards, attempt):
    """The estimate with its margins, doubled for each retry, up to the profile's `max_runtime`."""
    asked = int(SPARE_MINUTES + MARGIN * RUN.job(wildcards.key).seconds / 60) * 2 ** (attempt - 1)
    return min(asked, RUN.plan.max_runtime or asked)


def or_as_query(resource, estimate):
    """A job that calls the simulator gets at least what the user has set for the rule `query`."""

    def amount(wildcards, input, attempt):
        own = estimate(wildcards, attempt)
        if not RUN.job(wildcards.key).asks or "query" not in rules._rules:
            return own
        allowed = rules.query.rule.expand_resources(dict(wildcards.items()), input, attempt)
        return max(own, allowed.get(resource, 0))

    return amount


def publishing(wildcards):
    return RUN.job(RUN.jobs.publish[wildcards.experiment].key)


def versions():
    """The output of `publish` for each experiment."""
    return [str(job.output(Workspace())) for job in RUN.jobs.publish.values()]


def version(wildcards):
    return str(publishing(wildcards).output(Workspace()))


def result_datasets(wildcards):
    stores = stores_of(publishing(wildcards).result["fits"])
    if wildcards.name not in stores:
        raise ValueError(f"{wildcards.experiment} has no {wildcards.name}. It has: {', '.join(stores)}.")
    return stores[wildcards.name]


def result_links(wildcards):
    return sum(RUN.jobs.outputs(result_datasets(wildcards)).values(), [])


def renewal(current):
    """An input that is newer than a result unless that is current.

    The results have fixed names, and Snakemake does not look behind an output that exists.
    """
    stamp = RUN.workspace.scratch / "renewal"
    if not (current and stamp.exists()):
        stamp.mkdir(parents=True, exist_ok=True)
        stamp.touch()
    return ancient(local(str(stamp))) if current else local(str(stamp))


def file_renewal(wildcards):
    return renewal(publishing(wildcards).output(RUN.workspace).exists())


def store_renewal(wildcards):
    folder, datasets = ResultsFolder(RUN.workspace, wildcards.experiment), result_datasets(wildcards)
    linked = all((RUN.workspace.root / path).exists() for path in result_links(wildcards))
    shown = folder.holds(wildcards.name, datasets) and RUN.inspection.intact(folder.path / wildcards.name)
    return renewal(linked and shown)
