"""The answers that a player's fit can have."""

FITTED, NO_NEIGHBORS, CANNOT_TELL, FAILED = "fitted", "no neighbors", "cannot tell", "failed"
WORSE_THAN_CONSTANT = "its fit predicts worse than a constant"
