"""`report.html`."""

from gamelearn.store.result import Result


def render(result: Result) -> str:
    return "<!doctype html>"
