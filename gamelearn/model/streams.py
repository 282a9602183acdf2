"""Random streams that depend on names alone, never on order, block size or thread count."""

from hashlib import sha256

import numpy as np


def stream(seed: int, *names: object) -> np.random.Generator:
    digest = sha256("/".join(map(str, (seed, *names))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))
