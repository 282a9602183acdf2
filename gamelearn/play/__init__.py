"""Best responses, equilibria and the team optimum of any game."""
