import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from gamelearn import InputError
from gamelearn.files import text

QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def cells(path, content):
    path.write_bytes(content.encode())
    try:
        sheet = text.read_text(path, "abc".__contains__, None, None)
    except InputError as error:
        return str(error).split(":")[0]
    return [[cell.strip(" ") for cell in column.to_pylist()] for column in sheet.columns], sheet.notes


@QUICK
@given(
    st.lists(
        st.sampled_from(['"', '""', '"x"', '"x, \n"', ",", ",", ",1,", " ", "x", "\n", "\r\n", "\r"]),
        max_size=14,
    )
)
def test_any_text_is_refused_or_read_as_python_reads_it(tmp_path_factory, pieces):
    body = '"1",2,3\n' + "".join(pieces)
    found = cells(tmp_path_factory.getbasetemp() / "any.csv", "a,b,c\n" + body)
    if not isinstance(found, str):
        expected = csv.reader(io.StringIO(body, newline=""), skipinitialspace=True)
        assert filled(zip(*found[0], strict=True)) == filled(expected)


def filled(rows):
    rows = [[cell.replace(" ", "") for cell in [*row, "", "", ""][:3]] for row in rows]
    return list(filter(any, rows))


@QUICK
@given(
    st.lists(
        st.lists(st.sampled_from(["", "1", 'x"', '"', "x, y; z", "x\ny", "\r\n"]), min_size=3, max_size=3)
    ),
    st.sampled_from(",;"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_a_program_writes_comes_back(tmp_path_factory, rows, delimiter, quoting):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([list("abc"), *rows])
    found = cells(tmp_path_factory.getbasetemp() / "any.csv", written.getvalue())
    assert found == ([[row[column] for row in rows] for column in range(3)], [])


def test_many_uneven_rows(tmp_path):
    columns, notes = cells(tmp_path / "any.csv", "a,b,c\n" + "1,2,3,\n4,5\n" * 5)
    assert columns == [["1", "4"] * 5, ["2", "5"] * 5, ["3", ""] * 5] and notes[0].startswith("5 row(s) end")


def test_a_comment_is_left_out_but_not_a_numbered_name(tmp_path):
    columns, _ = cells(tmp_path / "any.csv", "a,b,c\n# so far, so good\n#1,2\n")
    assert filled(zip(*columns, strict=True)) == [["#1", "2", ""]]


@QUICK
@given(
    st.lists(
        st.lists(st.sampled_from(["1", "x", "", '"x', 'x"', '"']), min_size=3, max_size=3),
        min_size=2,
        max_size=5,
    ),
    st.sampled_from([",", ", ", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_stray_quotes_never_cost_a_row(tmp_path_factory, rows, delimiter, end):
    content = "".join(delimiter.join(row) + end for row in [list("abc"), *rows])
    found = cells(tmp_path_factory.getbasetemp() / "any.csv", content)
    assert isinstance(found, str) or len(found[0][0]) == len(rows)
