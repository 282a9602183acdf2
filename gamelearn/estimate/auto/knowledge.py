"""What the user knows of the graph beforehand."""

from collections import defaultdict

import numpy as np

from gamelearn.errors import InputError
from gamelearn.files.edge_list import read_edges
from gamelearn.settings.estimator import Edges, EstimatorSettings


class Knowledge:
    """Each attribute maps a target's position to its sources' positions."""

    def __init__(self, settings: EstimatorSettings, players: np.ndarray) -> None:
        self._positions = {name: position for position, name in enumerate(players)}
        self.known = self._sources("known", settings.known)
        self._forbidden = self._sources("forbidden", settings.forbidden)
        self._allowed = None if settings.allowed is None else self._sources("allowed", settings.allowed)
        for target, sources in self.known.items():
            if both := sources & self._forbidden.get(target, set()):
                raise InputError(
                    f"known: the edge from {players[min(both)]!r} to {players[target]!r} is also forbidden."
                )

    def allowed(self, target: int) -> np.ndarray:
        """Whether each player may be a source of `target`."""
        allowed = np.full(len(self._positions), self._allowed is None)
        if self._allowed is not None:
            allowed[[*self._allowed.get(target, ()), *self.known.get(target, ())]] = True
        allowed[[target, *self._forbidden.get(target, ())]] = False
        return allowed

    def _sources(self, key: str, edges: Edges | None) -> dict[int, set[int]]:
        if isinstance(edges, str):
            frame = read_edges(edges)
            edges = tuple(zip(frame["source"], frame["target"], strict=True))
        sources = defaultdict(set)
        for edge in edges or ():
            if strangers := [name for name in edge if name not in self._positions]:
                raise InputError(f"{key}: there is no player {strangers[0]!r} in the samples.")
            source, target = (self._positions[name] for name in edge)
            if source != target:
                sources[target].add(source)
        return dict(sources)
