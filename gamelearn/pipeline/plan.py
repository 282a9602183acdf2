"""From settings to tasks, each named by a key: a hash of its settings, its inputs' keys and its code."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from gamelearn.files.checksums import digest
from gamelearn.pipeline.code import CodeDigests, path_digest
from gamelearn.pipeline.sizing import Size
from gamelearn.pipeline.task import Task
from gamelearn.samples.simulator_version import simulator_version
from gamelearn.settings.base import Settings
from gamelearn.settings.config import Point
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.settings.experiment import Experiment
from gamelearn.settings.limits import FRACTIONS
from gamelearn.settings.simulator import SimulatorSettings
from gamelearn.store.workspace import Workspace

QUERY_JOBS = 32  # that share one design's queries, unless they would outlast `max_runtime`
WORKERS = (4, 16)  # that share a search's rounds: of a function of batches, and of single joint actions
CHECKS = 6  # points that are checked in a simulator, beside the scenarios
CURVE_SECONDS = 20  # of a fit, up to which a learning curve comes unasked
SUBSET_SECONDS = 0.1  # and from which each subset is worth a job: few samples take far longer than estimated
PARTS = {"estimate": ("pool", "block"), "learning_curve": ("subset",)}  # recipes that may do another's work


class Plan:
    def __init__(self, workspace: Workspace) -> None:
        self.code, self.file = CodeDigests(workspace), cache(path_digest)
        self.answers = workspace.answers
        self.tasks: dict[str, Task] = {}
        self.max_runtime: int | None = None  # minutes of a job on a cluster

    def fits(self, points: list[Point]) -> list[dict[str, Any]]:
        """The datasets of each point and replicate. The last point is the one that is shown and analysed."""
        return [
            {
                "point": point.labels,
                "replicate": replicate,
                "datasets": self._fit(point.settings, replicate, point is points[-1]),
            }
            for point in points
            for replicate in range(point.settings.replicates)
        ]

    def _fit(self, experiment: Experiment, replicate: int, shown: bool) -> dict[str, str]:
        for path in experiment.paths():
            self.file(path)  # a missing file is reported before it is sized
        size, streams = Size.of(experiment), {"seed": experiment.seed, "replicate": replicate}
        made = self._source(experiment, streams, size)
        game = {"game": made["game"]} if "game" in made else {}
        sigma = {"sigma": experiment.oracle.sigma} if experiment.oracle else {}
        learned = {"samples": made["samples"], "estimate": self._estimate(experiment, made, sigma, size)}
        made |= learned
        if experiment.certificate:
            made["certificate"] = self._add("certificate", sigma, size, game | learned)
        source = experiment.table or experiment.simulator
        truth = source.truth if source else None
        scored = {role: name for role, name in made.items() if role != "samples"}
        made["graph"] = self._add("graph", {"truth": truth}, size, scored, [truth] if truth else [])
        if experiment.simulator and experiment.sought:
            settings, inputs = (
                self._seeking(experiment, experiment.simulator, streams),
                {"samples": made["samples"]},
            )
            made["equilibria"] = self._add(
                "equilibria", settings, size, inputs, experiment.search_paths(), "solution"
            )
        elif shown and experiment.equilibria:
            settings = {"play": _plain(experiment.equilibria), "seed": experiment.seed}
            settings |= experiment.model_dump(mode="json", include={"owners", "baseline"})
            settings["table"], calls = experiment.table is not None, 0
            if experiment.simulator and experiment.equilibria.check_in_simulator:
                settings |= self._asking(experiment.simulator)
                calls = CHECKS + len(experiment.equilibria.what_if)
            made["equilibria"] = self._add(
                "equilibria", settings, size, game | learned, experiment.objective_paths(), calls=calls
            )
        if shown and experiment.table and experiment.next is not False:
            settings = experiment.model_dump(mode="json", include={"next", "owners", "baseline", "seed"})
            made["next"] = self._add(
                "next", settings, size, {"samples": made["samples"]}, experiment.objective_paths()
            )
        unasked = (
            experiment.learning_curve is None
            and not game
            and not experiment.sought
            and size.fit_seconds < CURVE_SECONDS
        )
        if shown and (experiment.learning_curve or unasked):
            made["learning_curve"] = self._curve(experiment.estimator, learned, size)
        return made

    def _source(self, experiment: Experiment, streams: dict[str, int], size: Size) -> dict[str, str]:
        if experiment.table:
            paths = experiment.paths()
            return {
                "samples": self._add("samples", _plain(experiment.table, "truth"), size, {}, paths, "table")
            }
        if simulator := experiment.simulator:
            search = simulator.seek and self._search(experiment, simulator, streams, size)
            return {"samples": search or self._design(simulator, streams, size)}
        game = self._add("game", _plain(experiment.game) | streams, size, {}, experiment.paths())
        settings = _plain(experiment.oracle) | {"seed": experiment.seed}
        return {
            "game": game,
            "samples": self._add("samples", settings, size, {"game": game}, recipe="oracle"),
        }

    def _design(self, simulator: SimulatorSettings, streams: dict, size: Size) -> str:
        settings = self._asking(simulator) | streams  # the version of its answers stands for its files
        step = simulator.batch * -(-simulator.samples // (simulator.batch * QUERY_JOBS))
        if self.max_runtime:
            unit = 1 if simulator.isolated else simulator.batch
            step = min(step, unit * max(size.calls_within(self.max_runtime) // unit, 1))
        parts = [
            self._add("query", settings | {"start": start, "stop": stop}, size, {}, calls=stop - start)
            for start, stop in pairwise([*range(0, simulator.samples, step), simulator.samples])
        ]
        return self._add("samples", settings, size, {}, recipe="simulator", parts=parts)

    def _search(self, experiment: Experiment, simulator: SimulatorSettings, streams: dict, size: Size) -> str:
        """Its workers run side by side. Those that could outlast `max_runtime` hand over to others between rounds."""
        settings, paths = self._seeking(experiment, simulator, streams), experiment.search_paths()
        workers, step = WORKERS[simulator.isolated or simulator.batch == 1], simulator.samples
        if self.max_runtime:  # half is left for the round that passes the stop
            step = max(size.calls_within(self.max_runtime) * workers // 2, workers)
        parts, calls = list[str](), max(min(step, simulator.samples) // 2, 1)
        for stop in (*range(step, simulator.samples, step), None):
            shares = ({"worker": worker, "workers": workers, "stop": stop} for worker in range(workers))
            parts += [
                self._add("query", settings | share, size, {}, paths, "rounds", parts[-workers:], calls=calls)
                for share in shares
            ]
        return self._add("samples", settings, size, {}, paths, "sought", parts)

    def _estimate(self, experiment: Experiment, made: dict[str, str], sigma: dict, size: Size) -> str:
        estimator, inputs = experiment.estimator, {"samples": made["samples"]}
        settings, paths = _plain(estimator), estimator.paths()
        if estimator.penalty == "theory":
            asked = sigma | {key: settings[key] for key in ("basis", "order") if key in settings}
            inputs["penalty"] = self._add("penalty", asked, size, made)
        blocks, parts = size.blocks(experiment.blocks), []
        if blocks > 1:
            pooled = (
                {}
                if estimator.method == "lasso"
                else {"pooled": self._add("pool", settings, size, inputs, paths, "pool")}
            )
            for block in range(blocks):
                which = {"estimator": settings, "block": block, "blocks": blocks}
                parts.append(self._add("block", which, size, inputs | pooled, paths, share=1 / blocks))
        return self._add("estimate", settings, size, inputs, paths, parts=parts, share=0.02 if parts else 1)

    def _curve(self, estimator: EstimatorSettings, learned: dict[str, str], size: Size) -> str:
        """Slow refits are jobs of their own, which need not wait for the estimate. The lasso's may need its penalty."""
        settings, paths, samples = _plain(estimator), estimator.paths(), {"samples": learned["samples"]}
        apart = estimator.method == "auto" and size.fit_seconds > SUBSET_SECONDS
        parts = [
            self._add("subset", {"estimator": settings, "fraction": fraction}, size, samples, paths)
            for fraction in (FRACTIONS[:-1] if apart else ())
        ]
        return self._add(
            "learning_curve", settings, size, learned, paths, parts=parts, share=0.02 if parts else 1
        )

    def _add(
        self,
        stage: str,
        settings: dict[str, Any],
        size: Size,
        inputs: dict[str, str],
        paths: Iterable[str] = (),
        recipe: str = "",
        parts: Iterable[str] = (),
        share: float = 1.0,
        calls: int = 0,
    ) -> str:
        recipe, files = recipe or stage, {path: self.file(path) for path in paths}
        code, essence = self.code.of(f"gamelearn.pipeline.recipes.{recipe}"), _essence(settings, files)
        essence.get("simulator", {}).pop("batch", None)  # it changes no answer
        shared = [self.code.of(f"gamelearn.pipeline.recipes.{part}") for part in PARTS.get(recipe, ())]
        name = f"{stage}/{digest([recipe, essence, inputs, code, *shared, sorted(files.values())])}"
        if name not in self.tasks:
            self.tasks[name] = Task(
                name,
                recipe,
                code,
                settings,
                files,
                dict(inputs),
                list(parts),
                *size.needs(stage, share, calls),
                calls,
            )
        return name

    def _seeking(
        self, experiment: Experiment, simulator: SimulatorSettings, streams: dict[str, int]
    ) -> dict[str, Any]:
        return (
            self._asking(simulator)
            | streams
            | experiment.model_dump(mode="json", include={"owners", "baseline"})
        )

    def _asking(self, simulator: SimulatorSettings) -> dict[str, Any]:
        return {
            "simulator": _plain(simulator, "truth"),
            "answers": simulator_version(simulator, self.answers),
        }


def _plain(settings: Settings | None, *left_out: str) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_none=True, exclude=set(left_out)) if settings else {}


def _essence(settings: Any, files: dict[str, str]) -> Any:
    """What of the settings decides a dataset: a file's bytes and kind but not its place."""
    if isinstance(settings, dict):
        return {key: _essence(value, files) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_essence(value, files) for value in settings]
    return (
        [files[settings], *Path(settings).suffixes]
        if isinstance(settings, str) and settings in files
        else settings
    )
