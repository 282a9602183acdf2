"""Edges, their scores against a known truth, and exports."""
