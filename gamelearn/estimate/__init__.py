"""From samples to a learned game."""
