"""What an estimate holds beside the variables of a game."""

from gamelearn.model.schema import Variable

FITTED, NO_NEIGHBORS, CANNOT_TELL, FAILED = "fitted", "no neighbors", "cannot tell", "failed"

VARIABLES = {
    "status": Variable(("player",), "fitted, no neighbors, cannot tell, or failed"),
    "reason": Variable(("player",), "why the status is not fitted, or why to trust the fit less"),
    "samples_used": Variable(("player",), "samples with this player's action and payoff"),
    "penalty": Variable(("player",), "the lasso's penalty λ"),
    "duality_gap": Variable(("player",), "bound on the lasso objective's distance from its minimum"),
}
