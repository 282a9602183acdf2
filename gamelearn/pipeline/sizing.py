"""Rough seconds and megabytes of each stage, which decide how work is cut into jobs and what a cluster is asked for."""

from dataclasses import dataclass
from math import ceil, comb, isqrt
from pathlib import Path

from gamelearn.settings.experiment import Experiment
from gamelearn.settings.limits import TILE, UNASKED

BLOCK_SECONDS = 40  # long enough to dwarf a job's start, short enough to lose little in a crash
MARGIN, SPARE_MINUTES = 4, 10  # of a request for time, over the estimate
BASE_MEGABYTES, THREAD_MEGABYTES = 600, 250  # of any job, and for each further thread's scans
SIMULATOR_MEGABYTES = 1500  # unknown; with a job's base, 2 GB
BLOCK_MEGABYTES = 4096  # a block that fits in this gets no more threads than fit too
FUNCTIONS = {1: 8, 2: 14, 3: 19, 4: 34}  # in `auto`'s table, by decisions
MOST_THREADS = 8
FLOPS = 8e10  # of a float32 matrix product on one core


@dataclass(frozen=True)
class Size:
    players: int
    samples: int
    decisions: int
    degree: int
    terms: int  # of one player's action, in a scan
    scans: int
    seconds_per_value: float  # of the estimator's other work, for each player and sample
    table_bytes: int  # of the estimator's table and the actions, likewise; 0 where the sizes are a guess
    call_seconds: float  # allowed for a call of the simulator

    @classmethod
    def of(cls, experiment: Experiment) -> "Size":
        decisions, degree = 1, 8
        if experiment.game and experiment.oracle:
            game = experiment.game
            players = _rows(game.edges) // 2 + 2 if game.edges else game.players
            samples, decisions, degree = experiment.oracle.samples, game.decisions, max(game.in_degree, 1)
        elif simulator := experiment.simulator:
            players, samples, decisions = len(simulator.players), simulator.samples, simulator.decisions
        else:  # a table's shape is unknown until it is read, so take it to be nearly square
            rows = sum(map(_rows, experiment.paths()))
            players = isqrt(rows) + 1
            samples = rows // players + 1
        lasso = experiment.estimator.method == "lasso"
        terms = comb((experiment.estimator.order or 4 - decisions // 2) + decisions, decisions)
        scans, per_value = (2, 6e-7) if lasso else (6, 8e-6)
        table = (terms - 1) * (12 + 4 * decisions) if lasso else 4 * FUNCTIONS[decisions]
        table = 0 if experiment.table or experiment.simulator else table + 8 * decisions
        call = (experiment.simulator and experiment.simulator.timeout) or 60
        return cls(players, samples, decisions, degree, terms, scans, per_value, table, call)

    @property
    def tiles(self) -> int:
        return ceil(self.players / TILE)

    @property
    def fit_seconds(self) -> float:
        values = self.players * self.samples
        return (
            2 * self.scans * self.terms**2 * self.players * values / FLOPS + self.seconds_per_value * values
        )

    def blocks(self, asked: int | None) -> int:
        """An even number where there are several, which keeps two or more cores equally busy."""
        length = BLOCK_SECONDS + 6e-6 * self.players * self.samples  # each block tabulates all actions
        wanted = 2 * round(self.fit_seconds / length / 2)
        return max(1, min(asked or wanted, self.tiles))

    def calls_within(self, minutes: int) -> int:
        return int(60 * (minutes - SPARE_MINUTES) / self.call_seconds)

    def needs(self, stage: str, share: float = 1.0, calls: int = 0) -> tuple[float, float, int]:
        """Seconds, megabytes beyond the base, and useful threads of a task that does a `share` of its stage, and calls a simulator."""
        values, edges = self.players * self.samples * self.decisions, self.players * self.degree
        data, model = 16e-6 * values, 8e-6 * edges * 200 * self.decisions**2
        fit = 3 * data + 20e-6 * values * self.terms + 3 * model * share
        seconds, megabytes, threads = {
            "game": (5e-5 * edges, 4 * model, 1),
            "query": (0, data, 1),
            "samples": (1e-6 * values, 12 * data + 2 * model, 1),
            "penalty": (10 * self.fit_seconds, fit, self.tiles),
            "pool": (self.fit_seconds / self.tiles, fit, 2),
            "block": (self.fit_seconds, fit, ceil(self.tiles * share)),
            "estimate": (self.fit_seconds, fit, self.tiles),
            "certificate": (10 * self.fit_seconds, fit, self.tiles),
            "graph": (2e-5 * edges, 5 * model, 1),
            "equilibria": (0.5 + 5e-4 * edges, fit, 8),
            "next": (2 + 0.1 * min(self.players, UNASKED), 200 + data, 8),
            "subset": (self.fit_seconds, fit, self.tiles),
            "learning_curve": (2 * self.fit_seconds, fit, self.tiles),
            "publish": (3 + 1e-4 * edges, data + 5 * model, 1),
        }[stage]
        megabytes *= 1.5  # for what the estimates miss
        if self.table_bytes and stage in (
            "pool",
            "block",
        ):  # their tables, two for `pool`, need little margin
            tables = (1 + (stage == "pool")) * self.table_bytes * self.players * self.samples / 2**20
            megabytes = 1.1 * tables + 4 * model * (share if stage == "block" else 0)
            if (room := BLOCK_MEGABYTES - BASE_MEGABYTES - megabytes) >= 0:
                threads = min(threads, 1 + int(room / THREAD_MEGABYTES))
            megabytes += THREAD_MEGABYTES * (min(threads, MOST_THREADS) - 1)
        seconds = 0.02 + seconds * share + calls * self.call_seconds / MARGIN
        return seconds, megabytes + SIMULATOR_MEGABYTES * bool(calls), min(threads, MOST_THREADS)


def _rows(name: str) -> int:
    path = Path(name)
    size = sum(file.stat().st_size for file in path.rglob("*")) if path.is_dir() else path.stat().st_size
    return size // (24 if path.suffix.lower() in (".csv", ".tsv", ".txt") else 8)
