"""Other solvers on one player's explicit design. It runs in their environment, which needs no gamelearn."""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits


def ask(python, method, samples, neighbors, players):
    """From gamelearn's environment: the peer's share of exact players, and its seconds for each."""
    from gamelearn.estimate.design import Design
    from gamelearn.model.basis import DEFAULT_ORDER, Basis

    design, decisions = Design(samples), samples.sizes["decision"]
    terms = design.terms(Basis("cosine", DEFAULT_ORDER[decisions], decisions), design.bounds)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "problem.npz"
        np.savez(path, terms=terms, payoffs=design.payoffs(np.arange(players)), neighbors=neighbors)
        printed = subprocess.check_output([python, "-m", "benchmarks.peers", method, path], text=True)
    return json.loads(printed.splitlines()[-1])


def lasso(x, y, source, degree):
    """Every neighbour set on the exact path, so that the truth can choose λ."""
    from sklearn.linear_model import lars_path

    path = lars_path(x, y, method="lasso", max_iter=16 * degree, copy_X=False)[2]
    return [set(source[beta != 0]) for beta in path.T]


def abess(x, y, source, degree):
    """The best subset of single columns, by its own EBIC."""
    from abess import LinearRegression

    model = LinearRegression(support_size=range(8 * degree + 1), ic_type="ebic", thread=1)
    return [set(source[model.fit(x, y).coef_ != 0])]


def adelie(x, y, source, degree):
    """Every neighbour set on the default path of the group lasso."""
    import adelie

    groups = np.flatnonzero(np.diff(source, prepend=-1))
    state = adelie.grpnet(x, adelie.glm.gaussian(y), groups=groups, intercept=False, progress_bar=False)
    return [set(source[beta.indices[beta.data != 0]]) for beta in state.betas]


def main(method, path):
    data, exact, seconds = dict(np.load(path)), [], []
    terms = data["terms"].swapaxes(0, 1)
    for player, (payoff, truth) in enumerate(zip(data["payoffs"], data["neighbors"], strict=False)):
        own = np.vstack([np.ones(len(payoff)), terms[player]])
        others = np.delete(np.arange(len(terms)), player)
        x, basis = (terms[others, None] * own[:, None]).reshape(-1, len(payoff)), np.linalg.qr(own.T)[0]
        x, y = (x - x @ basis @ basis.T).T, payoff - basis @ (basis.T @ payoff)
        start = process_time()
        sets = globals()[method](x, y, np.repeat(others, x.shape[1] // len(others)), len(truth))
        seconds.append(process_time() - start)
        exact.append(set(truth) in sets)
        if exact.count(False) > max(5, len(data["payoffs"]) / 5):
            break  # far from 90%
    print(json.dumps([np.mean(exact), np.median(seconds)]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(*sys.argv[1:])
