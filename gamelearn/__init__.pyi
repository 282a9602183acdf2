# The public names. Editors and mypy read them here, and so does `__init__.py`.
from gamelearn.analysis.certificate import certify as certify
from gamelearn.analysis.certificate import theory_penalty as theory_penalty
from gamelearn.analysis.decisions import decide as decide
from gamelearn.analysis.learning_curve import learning_curve as learning_curve
from gamelearn.errors import InputError as InputError
from gamelearn.estimate.learn import learn as learn
from gamelearn.games.generate import generate_game as generate_game
from gamelearn.graph.edges import edges as edges
from gamelearn.graph.export import to_networkx as to_networkx
from gamelearn.graph.export import write_graphml as write_graphml
from gamelearn.graph.scores import score as score
from gamelearn.model.predict import predict as predict
from gamelearn.pipeline.shipped import SNAKEFILE as SNAKEFILE
from gamelearn.play.solve import equilibria as equilibria
from gamelearn.play.solve import regret as regret
from gamelearn.play.solve import team_optimum as team_optimum
from gamelearn.report.plots.fit import plot_certificate as plot_certificate
from gamelearn.report.plots.fit import plot_fit as plot_fit
from gamelearn.report.plots.fit import plot_learning_curve as plot_learning_curve
from gamelearn.report.plots.graph import plot_degrees as plot_degrees
from gamelearn.report.plots.graph import plot_graph as plot_graph
from gamelearn.report.plots.graph import plot_matrix as plot_matrix
from gamelearn.report.plots.play import plot_equilibria as plot_equilibria
from gamelearn.report.plots.sweep import plot_sweep as plot_sweep
from gamelearn.report.plots.utilities import plot_utilities as plot_utilities
from gamelearn.samples.dataset import from_arrays as from_arrays
from gamelearn.samples.oracle import query_oracle as query_oracle
from gamelearn.samples.query import query_simulator as query_simulator
from gamelearn.samples.table import read_table as read_table
from gamelearn.seek.solve import solve as solve
from gamelearn.seek.solve import suggest as suggest
from gamelearn.store.result import open_version as open_version

__version__: str
