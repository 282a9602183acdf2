"""Plots, as lists of panels: the report lays them out to fit the screen, and `plot_*` in one figure."""
