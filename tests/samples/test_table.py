import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gamelearn
from gamelearn import InputError, read_table

NAMES = ["007", "7", "Café", "NA"]  # in the order in which they are read
ACTIONS = np.random.default_rng(0).uniform(1, 3, (12, 4)).round(2)
PAYOFFS = np.random.default_rng(1).uniform(-900, 9000, (12, 4)).round(1)


def long():
    sample, player = np.repeat(np.arange(12), 4), np.tile(NAMES, 12)
    return pd.DataFrame(
        {"sample": sample, "player": player, "action": ACTIONS.ravel(), "payoff": PAYOFFS.ravel()}
    )


def wide(form="{}_{}"):
    columns = {
        form.format(what, name): values[:, at]
        for what, values in (("action", ACTIONS), ("payoff", PAYOFFS))
        for at, name in enumerate(NAMES)
    }
    return pd.DataFrame({"sample": range(12)} | columns)


def text(frame=None, **options):
    return (long() if frame is None else frame).to_csv(index=False, **options)


def changed(row, column, value):
    frame = long().astype(object)
    frame.loc[row, column] = value
    return text(frame)


def with_notes(notes):
    """With an unused column, whose cells are typed as they are."""
    header, *rows = text().splitlines()
    return "".join([f"{header},note\n", *(f"{row},{notes.get(at, 'x')}\n" for at, row in enumerate(rows))])


def assert_clean(samples):
    assert list(samples.player.values) == NAMES
    np.testing.assert_array_equal(samples.action.values[0, ..., 0], ACTIONS)
    np.testing.assert_array_equal(samples.payoff.values[0], PAYOFFS)


@pytest.fixture
def read(tmp_path):
    def saved(content, name="plays.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **settings)

    return saved


SAVED = {
    "plain": text(),
    "tabs": text(sep="\t"),
    "semicolons": text(sep=";"),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "windows": text(lineterminator="\r\n"),
    "old mac": text(lineterminator="\r"),
    "title": 'Plays; "draft, 2020\n\n' + text(),
    "blank rows": text().replace("\n3,", "\n\n  \n,,,\n3,"),
    "header": text(long().rename(columns=lambda name: f" {name.upper()} ")),
    "spaces": text().replace(",", ", "),
    "shuffled": text(long().sample(frac=1, random_state=0).iloc[:, ::-1]),
    "whole numbers with a point": text().replace("\n3,7,", "\n3.0,7,"),
    "pasted twice": text() + text(),
    "total and footnote": text() + "Total,,1,2\nSource: us\n",
    "money": text(long().assign(payoff=lambda f: f.payoff.map("${:,.1f}".format))),
    "minus last": text(
        long().assign(payoff=lambda f: f.payoff.astype(str).str.replace(r"-(.*)", r"\1-", regex=True))
    ),
    "thousands points": text(
        long().assign(
            payoff=lambda f: f.payoff.map("{:_.1f}".format).str.translate(str.maketrans("._", ",."))
        ),
        sep=";",
        decimal=",",
    ),
    "spaces and quotes": text(long().assign(note="a, b"), quoting=csv.QUOTE_NONNUMERIC)
    .replace(',"', ',  "')
    .replace('",', '" ,'),
    "line break in a heading": text(long().assign(**{"note\n(free, any text)": "x"}).iloc[:, ::-1]),
    "line breaks in the last cell": text(long().assign(note=[""] * 47 + ["a\nb\nc\nd\ne"])),
    "prose in every row": text(long().assign(note='one, "two"\r\na, b, c, d, e, f').iloc[:, [0, 1, 4, 2, 3]]),
    "quotes within cells": text(long().assign(note="x"))
    .replace(",x", ',5" or 6"', 3)
    .replace(",x", ',"a" b'),
    "commas in headings": text(long().assign(**{"cost, net, EUR": 1.5, "x, y, z": 2}), sep=";", decimal=","),
    "indented quotes": " " + text(quoting=csv.QUOTE_ALL).replace("\n", "\n "),
    "a title that lists the columns": '"By week, sample, player, action, payoff"\n' + text(),
    "bars in a cell": text(long().assign(tags="a|b|c|d|e|f|g")),
    "a footnote of two lines": text() + '"Source: us,\nand them"\n',
    "pasted JSON": text(long().assign(note='{\n"a":1,\n"b":2,\n"c":3,\n"d":4,\n"e":5\n}')),
    "title with an open quote": '"Plays\n' + text(),
    "mixed line ends": text().replace("\n", "\r\n", 20),
    "a name in another case": text().replace("\n0,Café", "\n0,CAFÉ").replace("\n5,NA", "\n5,na."),
    "a row again in another case": text() + text().split("\n")[3].upper(),
    "a sample in another case": text(long().assign(sample=lambda f: "w" + f["sample"].astype(str))).replace(
        "w3,7,", "W3,7,"
    ),
    "one currency, on some cells": text(
        long().assign(payoff=lambda f: [f"{'€' * (row % 2)}{value}" for row, value in f.payoff.items()])
    ),
    "wide, wrapped headings": text(wide("{}\n{}")),
    "wide, joined names": text(wide("{}{}")),
    "wide, and a stray action2": text(wide().assign(action2=1)),
    "wide": text(wide()),
    "wide, name first": text(wide("{1} {0}").iloc[::-1], sep=";", decimal=","),
    "wide, brackets, no samples": text(wide("{} ({})").drop(columns="sample")),
    "wide with a total": text(wide()) + "Total" + ",5" * 8 + "\nSource: us,,,,,,,,\n",
    "wide, payoffs in capitals": text(
        wide().rename(columns=lambda name: name.upper() if "pay" in name else name)
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(read, way):
    assert_clean(read(SAVED[way]))


@pytest.mark.parametrize(
    "ending", ["csv.gz", "tsv.bz2", "csv.xz", "csv.zip", "parquet", "xlsx", "nc", "zarr"]
)
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
def test_formats(tmp_path, ending):
    path, dims = tmp_path / f"plays.{ending}", ("player", "sample")
    dataset = xr.Dataset({"action": (dims, ACTIONS.T), "payoff": (dims, PAYOFFS.T)}, {"player": NAMES})
    writers = {
        "parquet": long().to_parquet,
        "xlsx": lambda path: long().to_excel(path, index=False, startrow=3, startcol=1),
        "nc": dataset.to_netcdf,
        "zarr": dataset.to_zarr,
    }
    writers.get(ending, lambda path: long().to_csv(path, sep="\t" if "tsv" in ending else ","))(path)
    assert_clean(read_table(path))


def test_frames():
    assert_clean(read_table(long().astype({"player": "category", "sample": float, "payoff": "Float64"})))
    assert_clean(read_table(long().set_index(["sample", "player"])))
    assert_clean(read_table(long().pivot(index="sample", columns="player")))


def test_stored_samples_keep_their_bounds_and_budget():
    samples = gamelearn.query_oracle(gamelearn.generate_game(players=3, in_degree=1, decisions=2), samples=12)
    again = read_table(samples)
    xr.testing.assert_equal(again, samples)
    assert again.attrs["budget"] == samples.attrs["budget"]


def test_several_decisions_in_columns_or_in_rows():
    columns = long().rename(columns={"action": "ads"}).assign(price=lambda f: 2 * f.ads)
    rows = columns.melt(["sample", "player", "payoff"], var_name="decision", value_name="action")
    for samples in (read_table(columns, action=["ads", "price"]), read_table(rows)):
        assert list(samples.decision.values) == ["ads", "price"]
        np.testing.assert_array_equal(samples.action[0], np.stack([ACTIONS, 2 * ACTIONS], axis=-1))


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%B %Y", "week {}", "W{} 2020"]
)
def test_samples_follow_time_and_not_the_rows(form):
    dates = pd.date_range("2019-06-20", periods=12, freq="31D")
    labels = [date.strftime(form).format(5 + at) for at, date in enumerate(dates)]
    samples = read_table(long().assign(sample=np.repeat(labels, 4)).iloc[::-1])
    assert list(samples["sample"].values) == labels
    assert_clean(samples)


def test_ambiguous_files_stop_until_a_setting_decides(read):
    thousands = text(long().assign(action=1, payoff=[f"1,{100 + row}" for row in range(48)]), sep="\t")
    with pytest.raises(InputError, match=r"row 2.*1,100.*decimal"):
        read(thousands)
    assert read(thousands, decimal="point").payoff[0, 0, 0] == 1100
    assert read(thousands, decimal="comma").payoff[0, 0, 0] == 1.1

    dates = text(long().assign(sample=[f"0{1 + s % 3}/0{1 + s // 3}/2020" for s in np.repeat(range(12), 4)]))
    with pytest.raises(InputError, match="date_format"):
        read(dates)
    assert_clean(read(dates, date_format="%d/%m/%Y"))

    with pytest.raises(InputError, match=r"row 4.*encoding"):
        read(text().encode("cp1252"))
    assert_clean(read(text().encode("cp1252"), encoding="cp1252"))

    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        long().assign(payoff=0).to_excel(writer, sheet_name="draft")
        long().to_excel(writer, sheet_name="final")
    with pytest.raises(InputError, match=r"draft, final.*`sheet`"):
        read(book.getvalue(), "plays.xlsx")
    assert_clean(read(book.getvalue(), "plays.xlsx", sheet="final"))


WRONG = {
    r"rows 7 and 50.*sample '1' and player '7'.*Delete": text() + "1,7,9.5,1\n",
    r"row 10: 'soon' in column 'payoff' is not a number.*empty": "title\n\n" + changed(6, "payoff", "soon"),
    r"row 9: 'x' in column": changed(6, "action", "x").replace("\n1,007", "\n \n1,007"),
    r"no column 'payoff'. Did you mean 'payof'.*Set `payoff`": text(
        long().rename(columns={"payoff": "payof"})
    ),
    r"transposed": long().T.to_csv(header=False),
    r"numbered.*transposed": long().pivot(index="player", columns="sample", values="action").to_csv(),
    r"looks transposed": wide().T.to_csv(),
    r"row 5.*'action' is infinite": changed(3, "action", "-inf"),
    r"too few samples: there are 3": text(long()[:12]),
    r"row 3: '2,5' does not fit the decimal point": changed(1, "action", "2,5"),
    r"row 50: there are 5 cells": text() + "12,7,1,5,2\n",
    r"never closed": text(long().assign(remark="-")).replace(",-\n", ',"5 inch\n', 1),
    r"row 8: a quote": with_notes({6: '"big', 30: '"big'}),
    r"row 9: a quote": with_notes({7: '"big', 30: '5"'}),
    r"row 10: a quote": with_notes({8: '"', 9: '"'}),
    r"row 48: a quote": with_notes({46: '"big'}),
    r"row 11: a quote": with_notes({9: '"', 30: '"'}).replace(",", ", "),
    r"row 47: a quote": with_notes({45: '"big'}).replace(",x", ""),
    r"row 12: a quote": text().replace("\n2,Café", '\n2,"Café').replace("\n4,Café", '\n4,Café"'),
    r"row 1: a quote": with_notes({30: '5"'}).replace("note", '"note'),
    r"row 5: '€5.50' in column 'payoff' is in another unit than '\$5.50' in row 3": text(
        long().assign(payoff=["1", "$5.50", "€0", "€5.50"] * 12)
    ),
    r"row 5: '5%'.*another unit than '\$5.50'": text(long().assign(payoff=["$5.50", "", "0%", "5%"] * 12)),
    r"row 4: '5'.*another unit than '5%'": text(long().assign(payoff=["5%", "0", "5", "5%"] * 12)),
    r"nearly all of its 20,000 rows are empty": "sample,player,action,payoff" + ",x" * 1000 + "\n" * 20001,
    r"cannot be read \(it is not text\)": b"$FL2@(#) SPSS\0\0\xff\xfe",
    r"'sample' is empty in 36 rows": text(
        long().assign(sample=lambda f: f["sample"].where(f.index % 4 == 0))
    ),
    r"hardly seen together": text(long().assign(sample=range(48))),
    r"2 columns are called": text(long().assign(PAYOFF=1).rename(columns={"payoff": "Payoff"})),
    r"only the player": text(long()[::4]),
    r"no rows": "sample,player,action,payoff",
    r"is empty": "",
}


@pytest.mark.parametrize("message", WRONG)
def test_mistakes_name_the_file_the_place_and_the_cure(read, message):
    with pytest.raises(InputError, match=rf"plays\.csv.*{message}"):
        read(WRONG[message])


def test_a_cut_off_archive_is_not_half_read(read):
    with pytest.raises(InputError, match="cannot be read"):
        read(gzip.compress(text().encode())[:-30], "plays.csv.gz")


def test_what_is_missing_or_repeated_is_counted(read):
    frame = long().astype(object)
    frame.loc[frame.player == "NA", "payoff"] = "n/a"
    frame.loc[0, "action"] = None
    samples = read(text(pd.concat([frame.drop([5, 9]), frame[20:23]])))
    assert int(samples.action.isnull().sum()) == 3
    assert int(samples.payoff.isnull().sum()) == 14
    notes = " ".join(samples.attrs["notes"])
    for count in (
        "3 row(s) repeat",
        "2 of the 48 rows",
        "3 of 48 actions",
        "no payoffs: 'NA'",
        "2 of 36 payoffs",
    ):
        assert count in notes


def test_controls_clusters_logs_and_bounds():
    frame = long().assign(
        rain=lambda f: f["sample"] / 2,
        season=lambda f: np.where(f["sample"] < 6, "winter", "summer"),
        store=lambda f: 10 + f["sample"] % 3,
        advert=np.arange(48) % 5,
        week=lambda f: 8 + f["sample"] // 4,
    )
    frame.loc[0, "season"] = "Winter."
    controls = ["rain", "season", "store", "advert"]
    samples = read_table(
        frame, controls=controls, categorical="store", cluster="week", log="action", bounds=(1, 3)
    )
    shared = samples.control[0].to_pandas()
    assert list(shared) == ["rain", "season=summer", "season=winter", "store=10", "store=11", "store=12"]
    np.testing.assert_array_equal(shared["season=winter"], np.arange(12) < 6)
    np.testing.assert_array_equal(samples.player_control.values.ravel(), frame.advert)
    np.testing.assert_array_equal(samples.cluster[0], np.arange(12) // 4)
    np.testing.assert_allclose(np.exp(samples.action[0, ..., 0]), ACTIONS)
    np.testing.assert_allclose(np.exp(samples.bounds[0, 0, 0]), [1, 3])
    with pytest.raises(InputError, match=r"row \d+: -.*no logarithm"):
        read_table(frame, log="payoff")
    with pytest.raises(InputError, match="whole samples"):
        read_table(frame, cluster="advert")
