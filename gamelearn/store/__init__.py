"""Immutable datasets and the versions that name them."""
