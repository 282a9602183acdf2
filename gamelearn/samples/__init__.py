"""Actions and payoffs, from the oracle, a table or a simulator."""
