"""The default estimator: a Bayesian choice of whole edges. docs/auto.md follows one player through it."""
