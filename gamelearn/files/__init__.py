"""Users' files as data frames."""
