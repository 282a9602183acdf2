"""Limits far above real use. Past them, input is refused before anything large is allocated."""

PLAYERS = 1_000_000
SAMPLES = 100_000_000
DECISIONS = 4
ORDER = 32
REPLICATES = 10_000
FITS = 100_000  # sweep points times replicates, in one experiment
PAIR_TERMS = 10_000  # basis functions of one edge
VALUES = 4_000_000_000  # numbers in one array: a replicate's actions, or a game's coefficients
