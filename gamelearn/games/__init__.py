"""Generated games."""
