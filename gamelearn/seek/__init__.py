"""Asking a simulator in rounds, until the answer is checked."""
