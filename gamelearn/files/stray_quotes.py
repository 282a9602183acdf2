"""Two stray quotes, as in `"big` and `5"`, are valid CSV: one cell that holds all of the rows between them."""

from typing import NamedTuple

import numpy as np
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
        texts = list(filter(is_text, table.columns))
        stored = b"".join(chunk.buffers()[2] for column in texts for chunk in column.chunks)
        delimiter, prose = map(str.encode, self)
        if (b"\n" in stored or b"\r" in stored) and stored.count(delimiter) > stored.count(prose):
            joined = pc.binary_join_element_wise(*texts, "-")
            hiding = pc.greater(*(pc.count_substring(joined, part) for part in self))
            for at in np.flatnonzero(pc.and_(hiding, pc.match_substring_regex(joined, "[\r\n]"))).tolist():
                row = self.delimiter.join(as_text(column[at].as_py()) for column in table.columns)
                if self.joins_rows(row, table.num_columns):
                    return at
        unclosed = len(table) and {*"\r\n"} & {*str(table[-1][-1])} and b'"' not in ending.splitlines()[-1]
        return len(table) - 1 if unclosed else None
