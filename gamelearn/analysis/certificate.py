"""The paper's guarantees, checked for each player of a known game. See docs/guarantees.md."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import TypeVar

import numpy as np
import xarray as xr

from gamelearn.analysis.assumptions import Player, Truth, incoherences, witnesses
from gamelearn.analysis.detectable import told
from gamelearn.errors import InputError
from gamelearn.estimate.learn import learn
from gamelearn.estimate.scan import SCAN_VALUES
from gamelearn.model.arguments import expect_datasets
from gamelearn.model.basis import DEFAULT_ORDER, Basis
from gamelearn.model.game import Game
from gamelearn.model.parallel import parallel_map
from gamelearn.model.schema import Variable, build, join, names, replicate_of, replicates, same_replicate
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.settings.game import Family, OracleSettings

STRICT = 1e-4  # a smaller margin is within the solvers' tolerance at the smallest penalties
MEDIANS = (
    "c_min",
    "incoherence",
    "penalty",
    "theory_penalty",
    "witness_margin",
    "coefficient_error",
    "error_bound",
)

Result = TypeVar("Result")

VARIABLES = {
    name: Variable(("player",), meaning)
    for name, meaning in {
        "support_size": "number of true non-zero coefficients among the kept terms, #S",
        "c_min": "smallest eigenvalue of H_SS, C_min",
        "incoherence": "mutual incoherence α, NaN where C_min is 0",
        "minimum_weight": "smallest absolute true coefficient on S",
        "weight_sum": "sum of the absolute true coefficients on S, C",
        "tail": "largest sum of an edge's absolute coefficients beyond the kept terms, δ",
        "theory_penalty": "the penalty of equation 26",
        "penalty": "the penalty λ that the lasso used, at which the witness is built",
        "witness_margin": "1 minus the largest dual variable outside S, NaN where the lasso gave no fit",
        "witness": "the witness is strictly feasible, so the lasso has no false coefficient",
        "witness_error": "Euclidean error of the lasso on S alone",
        "error_bound": "bound on witness_error, and on coefficient_error where the witness holds",
        "certified": "the witness holds and minimum_weight exceeds error_bound, so every sign is right",
        "coefficient_error": "Euclidean error of the lasso's coefficients",
        "false_coefficients": "number of the lasso's non-zero coefficients outside S",
        "sign_recovery": "each of the lasso's coefficients has the true sign, zeros included",
    }.items()
}


def certify(game: xr.Dataset, samples: xr.Dataset, estimate: xr.Dataset, sigma: float) -> xr.Dataset:
    """Check the paper's assumptions and guarantees for each player of a generated game.

    Parameters
    ----------
    game
        The true game.
    samples
        The oracle's samples of it.
    estimate
        The fit to those samples. The guarantees are about the lasso, so for another method this certifies the
        lasso with its defaults on the same samples.
    sigma
        The standard deviation of the noise that the oracle was given.

    Returns
    -------
    Dataset
        For each player, the `incoherence`, whether the primal-dual `witness` holds, whether every sign is
        `certified`, and what the lasso really did.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> samples = gamelearn.query_oracle(game, samples=100, sigma=0.1)
    >>> estimate = gamelearn.learn(samples, method="lasso")
    >>> gamelearn.certify(game, samples, estimate, sigma=0.1)["witness"].dims
    ('replicate', 'player')
    """
    expect_datasets(game=game, samples=samples)
    sigma = OracleSettings.parse({"sigma": sigma}).sigma
    parts = [
        _certify(same_replicate(game, one), one, same_replicate(estimate, one), sigma)
        for one in replicates(samples)
    ]
    return join(parts, "replicate")


def theory_penalty(
    game: xr.Dataset, samples: xr.Dataset, sigma: float, basis: Family = "cosine", order: int | None = None
) -> np.ndarray:
    """Compute the lasso's penalty by the paper's equation 26. It needs the truth, so it is for studies.

    Parameters
    ----------
    game, samples, sigma
        As for `certify`. The samples are of one replicate.
    basis, order
        As for `learn`.

    Returns
    -------
    ndarray
        The penalty of each player, for `learn`.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> samples = gamelearn.query_oracle(game, samples=100, sigma=0.1)
    >>> penalty = gamelearn.theory_penalty(game, samples, sigma=0.1)
    >>> gamelearn.learn(samples, method="lasso", penalty=penalty)["penalty"].shape
    (1, 4)
    """
    expect_datasets(game=game, samples=samples)
    sigma = OracleSettings.parse({"sigma": sigma}).sigma
    lasso = EstimatorSettings.parse({"method": "lasso", "basis": basis, "order": order})
    one, *more = replicates(samples)
    if more:
        raise InputError("Each replicate has its own penalties: pass one, as `samples.sel(replicate=[0])`.")
    decisions = one.sizes["decision"]
    terms = Basis(str(lasso.basis), lasso.order or DEFAULT_ORDER[decisions], decisions)
    truth = Truth(same_replicate(game, one), one, terms)

    def penalties(players: list[Player]) -> Iterable[float]:
        return map(Player.theory_penalty, players, repeat(sigma), incoherences(players))

    return np.array(_each_player(truth, penalties))


def summarise(certificate: xr.Dataset) -> dict[str, float]:
    """One replicate's columns of `metrics.csv`: shares of players, then medians over players."""
    shares = {
        "incoherent_players": certificate["incoherence"].values > 0,
        "witness_players": certificate["witness"].values,
        "certified_players": certificate["certified"].values,
        "sign_players": certificate["sign_recovery"].values,
    }
    summary = {name: float(np.mean(holds)) for name, holds in shares.items()}
    for name in MEDIANS:
        values = certificate[name].values
        summary[name] = np.nan if np.isnan(values).all() else float(np.nanmedian(values))
    return summary


def _certify(game: xr.Dataset, samples: xr.Dataset, estimate: xr.Dataset, sigma: float) -> xr.Dataset:
    if estimate.attrs.get("method") != "lasso":
        estimate = learn(samples, method="lasso")
    learned = Game.from_dataset(estimate)
    if not np.array_equal(learned.players, names(samples)):
        raise InputError("The estimate and the samples have different players.")
    penalties, answered = estimate["penalty"].values[0], told(estimate)

    def checks(players: list[Player]) -> Iterable[dict[str, float]]:
        at = [player.position for player in players]
        return map(
            check,
            players,
            incoherences(players),
            witnesses(players, np.where(answered[at], penalties[at], np.nan)),
        )

    def check(player: Player, incoherence: float, witness: tuple[np.ndarray, float]) -> dict[str, float]:
        i, empty, (restricted, margin) = player.position, not len(player.beta), witness
        penalty, fitted = float(penalties[i]), answered[i]
        bound, weakest = player.error_bound(penalty), np.abs(player.beta).min(initial=np.inf)
        true, found = _side_by_side(player, learned)
        return {
            "support_size": len(player.beta),
            "c_min": np.nan if empty else player.smallest_eigenvalue,
            "incoherence": incoherence,
            "minimum_weight": np.nan if empty else weakest,
            "weight_sum": np.abs(player.beta).sum(),
            "tail": player.tail,
            "theory_penalty": player.theory_penalty(sigma, incoherence),
            "penalty": penalty,
            "witness_margin": margin,
            "witness": margin > STRICT,
            "witness_error": float(np.linalg.norm(restricted - player.beta)),
            "error_bound": bound,
            "certified": margin > STRICT and weakest > bound,
            "coefficient_error": float(np.linalg.norm(found - true)),
            "false_coefficients": int(np.count_nonzero(found[true == 0])),
            "sign_recovery": fitted and np.array_equal(np.sign(found), np.sign(true)),
        }

    rows = _each_player(Truth(game, samples, learned.basis), checks)
    values = {name: [row[name] for row in rows] for name in VARIABLES}
    attrs = {"basis": learned.basis.family, "order": learned.basis.order, "sigma": sigma}
    return build(VARIABLES, values, {"player": learned.players}, attrs, replicate_of(samples))


def _side_by_side(player: Player, learned: Game) -> np.ndarray:
    """The true and the learned coefficients, over the neighbours that either has."""
    used = learned.source[player.position] >= 0
    found = learned.source[player.position, used]
    union = np.union1d(player.source, found)
    both = np.zeros((2, len(union), *player.kept.shape[1:]))
    both[0, np.searchsorted(union, player.source)] = player.kept
    both[1, np.searchsorted(union, found)] = learned.coefficient[player.position, used]
    return both


def _each_player(truth: Truth, work: Callable[[list[Player]], Iterable[Result]]) -> list[Result]:
    """`work` takes a few players at a time: as many as fit in a scan, if every term of every edge is in use."""
    rows = truth.game.source.shape[1] * truth.basis.size**2 * len(truth.table)
    step = int(np.clip(SCAN_VALUES // (rows * truth.table.shape[2]), 1, 16))

    def of_group(group: np.ndarray) -> list[Result]:
        return list(work([*map(Player, repeat(truth), group, truth.design.payoffs(group))]))

    groups = np.split(np.arange(len(truth.game.players)), range(step, len(truth.game.players), step))
    return [row for rows in parallel_map(of_group, groups, "certifying") for row in rows]
