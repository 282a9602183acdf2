"""Limits far above real use. Past them, input is refused before anything large is allocated."""

from math import comb

PLAYERS = 1_000_000
SAMPLES = 100_000_000
DECISIONS = 4
ORDER = 32
REPLICATES = 10_000
BLOCKS = 10_000
FITS = 20_000  # sweep points times replicates, in one experiment
PAIR_TERMS = 10_000  # basis functions of one edge
VALUES = 4_000_000_000  # numbers in one array: a replicate's actions, or a game's coefficients

CATEGORIES = 2000  # of one control
SOUGHT = 4_000  # decisions of all players in a search, whose memory grows with their square
CONDITIONS = 2_000
UNASKED = 100  # players of a table, up to which `next.csv` comes by default

FRACTIONS = (0.125, 0.25, 0.5, 0.75, 1.0)  # of the samples, in a learning curve
TILE = 64  # players fitted together. Blocks hold whole tiles, so no result depends on the block size.


def too_many_terms(order: int, decisions: int) -> str:
    """Why a basis is too large, or the empty string."""
    size = comb(order + decisions, decisions)
    if size * (size - 1) <= PAIR_TERMS:
        return ""
    return (
        f"{order} with {decisions} decisions gives {size * (size - 1):,} basis functions for each edge, "
        f"past the limit of {PAIR_TERMS:,}. Use a lower order."
    )
