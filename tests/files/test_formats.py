import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rdata

from gamelearn import InputError, read_table
from gamelearn.files import compression, formats

VALUES = np.arange(24.0).reshape(12, 2) / 4
TABLE = pd.DataFrame(
    {"sample": np.repeat(range(12), 2), "player": ["Café", "b"] * 12, "action": VALUES.ravel()}
).assign(payoff=lambda frame: frame.action.where(frame.index != 5))


def assert_whole(samples):
    assert list(samples.player.values) == ["b", "Café"]
    np.testing.assert_array_equal(samples.action[0, :, ::-1, 0], VALUES)
    np.testing.assert_array_equal(samples.payoff.values[0, :, ::-1].ravel(), TABLE.payoff)


def test_merged_cells_belong_to_each_of_their_rows(tmp_path):
    TABLE.set_index(["sample", "player"]).to_excel(tmp_path / "plays.xlsx", startrow=2, startcol=1)
    book = openpyxl.load_workbook(tmp_path / "plays.xlsx")
    assert len(book.active.merged_cells.ranges) == 12
    book.active["A1"], book.active["A30"] = "A title", "A footnote"
    for cells in ("A1:E2", "A30:E31", "H40:H50"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "plays.xlsx")
    assert_whole(read_table(tmp_path / "plays.xlsx"))


@pytest.mark.parametrize(("version", "byteorder"), [(114, ">"), (117, "<"), (118, "<")])
def test_stata_labels_name_and_order_but_never_replace_numbers(tmp_path, version, byteorder):
    phases = list("zyxwvutsrqpo")
    labels = {"player": {1: "Café", 2: "b"}, "sample": dict(enumerate(phases)), "action": {0: "none"}}
    TABLE.assign(player=[1, 2] * 12).to_stata(
        tmp_path / "plays.dta", value_labels=labels, version=version, byteorder=byteorder
    )
    samples = read_table(tmp_path / "plays.dta")
    assert_whole(samples)
    assert list(samples["sample"].values) == phases


def test_a_stata_label_that_is_used_twice_costs_no_other_column_its_labels(tmp_path):
    labels = {"player": {1: "Café", 2: "b"}, "sample": {0: "early", 1: "early"}}
    TABLE.assign(player=[1, 2] * 12).to_stata(tmp_path / "plays.dta", value_labels=labels)
    assert_whole(read_table(tmp_path / "plays.dta"))


@pytest.mark.parametrize("packing", ["gzip", "bzip2", "xz", None])
def test_r_files(tmp_path, packing):
    table = TABLE.astype({"player": "category"})
    rdata.write_rds(tmp_path / "plays.rds", table, compression=packing)
    assert_whole(read_table(tmp_path / "plays.rds"))
    objects = {"n": 3, "study": {"plays": table, "people": table[["player"]]}}
    rdata.write_rda(tmp_path / "plays.RData", objects, compression=packing)
    assert_whole(read_table(tmp_path / "plays.RData"))


def test_a_tibble_with_dates(tmp_path):
    def vector(kind, values, attributes=None):
        """In R's serialisation as text, whose flags say that an object has a class and attributes."""
        tags = "".join(f"1026\n1\n{string(tag)}{value}" for tag, value in (attributes or {}).items())
        end = "254\n" if tags else ""
        return f"{kind + 768 * bool(tags)}\n{len(values)}\n{''.join(values)}{tags}{end}"

    def string(text):
        return f"262153\n{len(text)}\n{text}\n"

    def strings(texts):
        return vector(16, list(map(string, texts)))

    def numbers(values, attributes=None):
        return vector(14, [f"{value}\n" for value in values], attributes)

    days = numbers(18262 + 7 * TABLE["sample"], {"class": strings(["Date"])})
    attributes = {
        "names": strings(TABLE),
        "row.names": vector(13, ["NA\n", "-24\n"]),
        "class": strings(["tbl_df", "tbl", "data.frame"]),
    }
    tibble = vector(19, [days, strings("ab" * 12), numbers(range(24)), numbers(range(24))], attributes)
    (tmp_path / "plays.rds").write_text(f"A\n2\n262656\n131840\n{tibble}")
    samples = read_table(tmp_path / "plays.rds")
    assert pd.to_datetime(samples["sample"].values).equals(pd.date_range("2020-01-01", periods=12, freq="7D"))
    assert samples.action.values.ravel().tolist() == list(range(24))


def test_r_files_with_several_tables_or_none(tmp_path):
    table = TABLE.astype({"player": "category"})
    rdata.write_rda(tmp_path / "plays.rda", {"draft": table.assign(action=0.0), "final": table})
    with pytest.raises(InputError, match=r"draft, final.*`sheet`"):
        read_table(tmp_path / "plays.rda")
    assert_whole(read_table(tmp_path / "plays.rda", sheet="final"))
    rdata.write_rds(tmp_path / "plays.rds", np.arange(3.0))
    with pytest.raises(InputError, match="holds no data frame"):
        read_table(tmp_path / "plays.rds")


@pytest.mark.parametrize("name", ["plays.csv.gz", "plays.rds", "plays.csv.zip", "plays.xlsx"])
def test_what_expands_beyond_reason_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(compression, "ALWAYS_UNPACKED", 2**16)
    if name.endswith(("zip", "xlsx")):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("plays.csv", b"1,a,0,0\n" * 2**17)
    else:
        (tmp_path / name).write_bytes(gzip.compress(b"1,a,0,0\n" * 2**17))
    with pytest.raises(InputError, match="100 times its size"):
        read_table(tmp_path / name)


def test_a_table_that_does_not_fit_in_memory_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "read_text", lambda *_: bytes(2**62))
    (tmp_path / "plays.csv").touch()
    with pytest.raises(InputError, match=r"plays\.csv: the table does not fit in the memory"):
        read_table(tmp_path / "plays.csv")
