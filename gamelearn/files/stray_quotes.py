"""Two stray quotes, as in `"big` and `5"`, are valid CSV: one cell that holds all of the rows between them."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gamelearn.files.sheet import as_text, is_text

STRAY = 'a quote (") is never closed, or only in a later row. Close or remove it.'


class Style(NamedTuple):
    delimiter: str
    prose: str  # what separates no cells: a comma before a space, unless the file is written so

    def joins_rows(self, row: str, width: int) -> bool:
        """Whether several lines of a row would each be a whole row without the quotes."""
        cells = (line.count(self.delimiter) - line.count(self.prose) + 1 for line in row.splitlines())
        return sum(count >= max(2, width) for count in cells) > 1

    def joined_row(self, table: pa.Table, ending: bytes) -> int | None:
        """The position of a row that has swallowed others. `ending` is that of the file."""
        for column in filter(is_text, table.columns):
            stored = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
            if any(b"\n" in text or b"\r" in text for text in stored):
                broken = pc.indices_nonzero(pc.match_substring_regex(column, "[\r\n]"))
                counts = (pc.count_substring(column.take(broken), part) for part in self)
                for at in pc.filter(broken, pc.greater(*counts)).to_pylist():
                    row = self.delimiter.join(as_text(cells[at].as_py()) for cells in table.columns)
                    if self.joins_rows(row, table.num_columns):
                        return at
        unclosed = len(table) and {*"\r\n"} & {*str(table[-1][-1])} and b'"' not in ending.splitlines()[-1]
        return len(table) - 1 if unclosed else None
