"""Learn who affects whom, how, and where play settles."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the Snakefile and `gamelearn --help` do not wait for numpy.
_HOMES = {
    "InputError": "errors",
    "SNAKEFILE": "pipeline.shipped",
    "open_version": "store.result",
    "generate_game": "games.generate",
    "query_oracle": "samples.oracle",
    "from_arrays": "samples.dataset",
    "read_table": "samples.table",
    "query_simulator": "samples.simulator",
    "solve": "seek.solve",
    "suggest": "seek.solve",
    "learn": "estimate.learn",
    "predict": "model.predict",
    "edges": "graph.edges",
    "score": "graph.scores",
    "equilibria": "play.solve",
    "team_optimum": "play.solve",
    "regret": "play.solve",
    "decide": "analysis.decisions",
    "certify": "analysis.certificate",
    "theory_penalty": "analysis.certificate",
    "learning_curve": "analysis.learning_curve",
    "to_networkx": "graph.export",
    "write_graphml": "graph.export",
    "plot_graph": "report.plots.graph",
    "plot_matrix": "report.plots.graph",
    "plot_degrees": "report.plots.graph",
    "plot_utilities": "report.plots.utilities",
    "plot_fit": "report.plots.fit",
    "plot_learning_curve": "report.plots.fit",
    "plot_certificate": "report.plots.fit",
    "plot_equilibria": "report.plots.play",
    "plot_sweep": "report.plots.sweep",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gamelearn' has no attribute {name!r}")
    return getattr(import_module(f"gamelearn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
