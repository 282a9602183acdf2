import numpy as np
import pytest

from gamelearn.model.basis import FAMILIES, Basis
from gamelearn.play import kernels
from gamelearn.play.space import scratch, space


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("order", "decisions"), [(1, 1), (16, 1), (4, 2), (2, 4)])
def test_the_tables_reproduce_every_basis_and_its_gradient(family, order, decisions):
    basis, rng = Basis(family, order, decisions), np.random.default_rng(0)
    tables = space(basis, np.zeros((50, decisions, 4)), np.empty((50, decisions, 0)))
    t, fields = rng.random((50, decisions)), rng.standard_normal((50, basis.size))
    terms, slopes = np.empty_like(fields), np.empty_like(t)
    kernels.evaluate(tables, t, fields, terms, slopes, scratch(tables))
    np.testing.assert_allclose(terms, basis(t), atol=1e-6)
    differences = [
        np.sum(fields * (basis(t + h) - basis(t - h)), axis=1) / 2e-6 for h in 1e-6 * np.eye(decisions)
    ]
    np.testing.assert_allclose(slopes, np.transpose(differences), atol=1e-5 * np.abs(slopes).max())
