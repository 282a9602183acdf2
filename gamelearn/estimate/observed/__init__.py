"""Guards for samples that are not independent: repeats, series and clusters."""
