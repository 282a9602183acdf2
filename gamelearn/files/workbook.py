"""Spreadsheets."""

import zipfile
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, load_workbook

from gamelearn.errors import InputError
from gamelearn.files.compression import check_size
from gamelearn.files.sheet import TOP, Sheet, Wanted, as_text, choose, header_score, heading


def read_workbook(path: Path, wanted: Wanted, chosen: str | None) -> Sheet:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
    merges = path.suffix.lower() != ".ods"  # calamine does not know those of OpenDocument
    with load_workbook(path.resolve()) as book:

        def scores(name: str) -> list[tuple[int, int]]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            top = sheet.to_python(skip_empty_area=False, nrows=TOP)
            return [header_score(list(map(_text, row)), wanted) for row in top] or [(0, 0)]

        name = choose(path, book.sheet_names, chosen, lambda name: max(scores(name)))
        cells = _cells(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
    if not (cells != "").any():
        raise InputError(f"{path}: the sheet {name!r} is empty.")
    at = max(range(min(TOP, len(cells))), key=lambda at: header_score(cells[at], wanted))
    columns = [pa.chunked_array([column], pa.large_string()) for column in cells[at + 1 :].T]
    rows = np.arange(at + 1, len(cells)) + 1
    return Sheet(f"{path}, sheet {name!r}", list(map(heading, cells[at])), columns, rows)


def _cells(sheet: CalamineSheet, merges: bool) -> np.ndarray:
    """As text. A cell that is merged over several rows belongs to each of them."""
    cells = np.array([list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)], object)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        if top < len(cells) and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
    return cells


def _text(cell: object) -> str:
    """Dates get a time of day, as only a moment at midnight comes without one."""
    return as_text(datetime.combine(cell, time()) if type(cell) is date else cell)
