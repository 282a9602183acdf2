"""Two stray quotes, as in `"big` and `5"`, are valid CSV: one cell that holds all of the rows between them."""

import pyarrow as pa
import pyarrow.compute as pc

from gamelearn.files.sheet import as_text, is_text

STRAY = 'a quote (") is never closed, or only in a later row. Close or remove it.'


def joins_rows(cells: list[str], delimiter: str) -> bool:
    """Whether several lines of this row would each be a whole row without the quotes."""
    width = max((at + 1 for at, cell in enumerate(cells) if cell), default=0)
    prose, lines = _prose(cells, delimiter), delimiter.join(cells[:width]).splitlines()
    return sum(line.count(delimiter) - line.count(prose) + 1 >= max(2, width) for line in lines) > 1


def joined_row(table: pa.Table, delimiter: str, ending: bytes) -> int | None:
    """The position of a row that has swallowed others. `ending` is that of the file."""

    def row(at: int) -> list[str]:
        return [as_text(column[at].as_py()) for column in table.columns]

    for column in filter(is_text, table.columns):
        stored = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
        if any(b"\n" in text or b"\r" in text for text in stored):
            broken = pc.indices_nonzero(pc.match_substring_regex(column, "[\r\n]"))
            parts = delimiter, _prose(row(0), delimiter)
            counts = (pc.count_substring(column.take(broken), part) for part in parts)
            for at in pc.filter(broken, pc.greater(*counts)).to_pylist():
                if joins_rows(row(at), delimiter):
                    return at
    unclosed = len(table) and {*"\r\n"} & {*row(-1)[-1]} and b'"' not in ending.splitlines()[-1]
    return len(table) - 1 if unclosed else None


def _prose(cells: list[str], delimiter: str) -> str:
    """A comma before a space separates no cells, unless this row is written so."""
    return "\0" if any(cell.startswith(" ") for cell in cells) else f"{delimiter} "
