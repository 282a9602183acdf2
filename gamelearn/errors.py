"""Errors that are shown to users without a traceback."""


class InputError(ValueError):
    """Something the user can fix. The message names the cause and the place."""
