"""Users' text: when two spellings are one name, and how it is made safe for the programs that show it."""

import re
import unicodedata

# Controls, the marks that reverse the text after them, and what XML cannot hold.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Apostrophes count, so that `'=1` and `=1` stay different names. A signed number is no formula.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d+)?\Z)([\t\r\n]|\s*[=+\-@＝＋－＠])")


def folded(label: str) -> str:
    """What is left of a label without its case, the width of its spaces and a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def visible(text: str) -> str:
    r"""The text with each control character spelled out, as in `\x1b`."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def protect(text: str) -> str:
    """A cell of a CSV file: what a spreadsheet would run as a formula gets a leading apostrophe."""
    return "'" + text if _FORMULA.match(text) else text


def unprotect(cell: str) -> str:
    """The inverse of `protect`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
