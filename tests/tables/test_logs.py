"""Logs as they really come: the clean file's result, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from bidexp.cli import main
from bidexp.interfaces import InputError
from bidexp.source import file_digest
from bidexp.tables.auction_log import read_log
from bidexp.tables.columns import Layout
from bidexp.tables.log_rows import Request

CLEAN = [[1, 0, 1, 0], [0.004, 0.002, 0.003, 0.001], [0.005, 0.0025, 0.01, 0.002]]
ROWS = ["1,4,0.5", "0,2,0.25", "1,3,1", "0,1,0.2"]


@pytest.fixture
def read(tmp_path):
    def read(content, features=(), **names):
        path = content
        if isinstance(content, str):
            path = tmp_path / "log.csv.gz"
            path.write_bytes(gzip.compress(content.encode()))
        log = read_log(path, Request(Layout(), tuple(names.items()), features, (), 32))
        columns = log.converted, log.price, log.rate
        return [
            None if one is None else pytest.approx(one.astype(float).tolist()) for one in columns
        ]

    return read


@pytest.mark.parametrize(
    ("header", "suffix", "names"),
    [
        ("click,price (CPM),pctr (%)", "", {}),
        ("click,Price [USD per 1000],pCTR %", "%", {}),
        ("click,win_ecpm,ctr_pct", "", {"price": "win_ecpm", "pctr": "ctr_pct"}),
    ],
)
def test_units_in_headings_are_converted(read, header, suffix, names):
    assert read("\n".join([header, *(row + suffix for row in ROWS)]), **names) == CLEAN


def with_titles(separator, titles):
    rows = [["click", "title", "price (CPM)", "pctr (%)"]]
    rows += [[row[0], title, *row.split(",")[1:]] for row, title in zip(ROWS, titles, strict=True)]
    return "\n".join(map(separator.join, rows)) + "\n"


@pytest.mark.parametrize(
    "titles", [['"a', "b", '"c', "d"], ['"a', 'b"', "c", "d"], ["a", '"b', "c", "d"]]
)
def test_unclosed_quotes_swallow_no_row(read, titles):
    assert read(with_titles("\t", titles)) == CLEAN
    row = 2 + [title[0] for title in titles].index('"')
    with pytest.raises(InputError, match=f"row {row}: a quotation mark is not closed"):
        read(with_titles(",", titles))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_properly_quoted_cell_may_hold_a_line_break(read, separator):
    assert read(with_titles(separator, ['"a,\nb"', '"say ""b"""', "", "d"])) == CLEAN


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_a_short_row_is_refused_and_a_blank_last_cell_is_not(read, separator):
    lines = "title\nclick,site,price,hour\n1,7,4,9\n\n0,2,9\n".replace(",", separator)
    with pytest.raises(InputError, match="row 5: it does not have 4 cells"):
        read(lines)
    if separator != " ":
        assert read(lines.replace("9\n", f"9{separator}\n"))[1] == [4, 9]


BOTH = "click,conversion,price,pctr,pcvr\n1,0,4,0.5,0.1\n1,1,2,0.4,0.2\n"


def test_the_prediction_is_that_of_the_outcome_that_pays(read):
    assert read(BOTH, click="conversion") == [[0, 1], [4, 2], [0.1, 0.2]]
    assert read(BOTH, click="click") == [[1, 1], [4, 2], [0.5, 0.4]]
    assert read(BOTH.replace("click,", "other,"))[2] == [0.1, 0.2]
    assert read(BOTH.replace("pcvr", "other"), click="conversion")[2] is None


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (BOTH, {}, "env.names.click=click or env.names.click=conversion"),
        (BOTH.replace("conversion", "sale"), {"click": "sale"}, "say which predicts sale"),
        (BOTH, {"click": "conversion", "features": ("click",)}, "is hidden until"),
        ("click,price (CPM),floor\n1,4,1\n", {}, "say it of both"),
    ],
)
def test_what_is_ambiguous_is_asked(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_folder_of_parquet_files_is_one_log(read, tmp_path):
    rows = pd.DataFrame(dict(zip(("click", "price", "pctr"), CLEAN, strict=True)))
    for day, part in ((2, rows[:3]), (10, rows[3:])):
        (tmp_path / "log" / f"day={day}").mkdir(parents=True)
        part.to_parquet(tmp_path / "log" / f"day={day}" / "part-0.parquet")
    (tmp_path / "log" / "_SUCCESS").touch()
    assert read(tmp_path / "log", features=("day",)) == CLEAN
    before = file_digest(tmp_path / "log")
    rows[["click", "price"]].to_parquet(tmp_path / "log" / "day=10" / "part-1.parquet")
    assert file_digest(tmp_path / "log") != before
    with pytest.raises(InputError, match="lacks the column pctr"):
        read(tmp_path / "log")


@pytest.mark.usefixtures("undrawn")
def test_every_run_says_what_it_read(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("\n".join(["Conversion,price (CPM),pcvr (%)", *ROWS]))
    words = ["env=replay", f"env.path={tmp_path / 'log.csv'}", "method=linear", "tracking=false"]
    assert main([*words, f"store={tmp_path}"]) == 0
    said = (
        'Read 4 rows of log.csv: "Conversion" as the outcome; "price (CPM)" as the price, '
        'divided by 1,000; "pcvr (%)" as the predicted rate, divided by 100.'
    )
    assert said in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("wild_row", [0, 50, 1500])
def test_one_wild_cell_switches_no_feature_off(tmp_path, wild_row):
    rng = np.random.default_rng(0)
    normal, flag = rng.normal(size=3000), rng.random(3000) < 0.05
    rows = pd.DataFrame({"click": 0, "price": 1, "x": 40 + normal / 100, "flag": 1.0 * flag})
    rows.loc[wild_row, ["x", "flag"]] = 9999
    rows.to_csv(tmp_path / "log.csv", index=False)
    log = read_log(tmp_path / "log.csv", Request(Layout(), features=("x", "flag")))
    late = log.contexts.numbers[2000:]
    assert late[:, 0] == pytest.approx(normal[2000:], abs=0.2)
    assert ((late[:, 1] > 0.5) == flag[2000:]).all()
