"""The answers that a player's fit can have. They stand alone, so that reading an estimate loads no compiler."""

FITTED, NO_NEIGHBORS, CANNOT_TELL, FAILED = "fitted", "no neighbors", "cannot tell", "failed"
WORSE_THAN_CONSTANT = "its fit predicts worse than a constant"
