import gzip

import pandas as pd
import pytest

import bidexp
from bidexp.interfaces import InputError
from bidexp.keywords.account import costs_of
from bidexp.tables.columns import Layout
from bidexp.tables.keyword_report import read_report

HEADER = "keyword,clicks,conversions,cost per click\n"
CLEAN = HEADER + 'red shoes,1200,30,0.5\n"靴, 赤",40,2,1.25\nNA,0,0,\n'
SAVED = {
    "semicolons": "Keyword;Clicks;Conversions;Avg. CPC\r\nred shoes;1.200;30;0,50 €\r\n"
    "靴, 赤;40;2;1,25 €\r\nNA;0;0; --\r\n",
    "title": 'Keyword report\n"1 May, 2026"\n\n' + CLEAN.replace("keyword,", "KEYWORD,"),
    "old Macs": ("title\n\n" + CLEAN).replace("\n", "\r"),
    "padded": "Keyword \tKeyword state \tClicks \tConversions \tAvg. CPC \n"
    "red shoes\t\t1200\t30\t0.5\n"
    "靴, 赤\t\t40\t2\t1.25\nNA\t\t0\t0\t\n",
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "tabs": "keyword\tcost_per_click (USD)\tother\tconv.\tclicks\n"
    "red shoes\t$0.50\tx\t30.00\t1,200\n"
    "靴, 赤\t$1.25\t\t2.00\t40\nNA\t0.00\t\t0\t0\nTotal: Account\t0.52\t\t32\t1,240\n",
    "trailing separators": CLEAN.replace("\n", ",\n").replace("click,\n", "click\n"),
}


def read(path, content, layout=None, encoding="utf-8", **names):
    if content is not None:
        path.write_bytes(content.encode(encoding))
    rows = read_report(path, names, layout or Layout()).keywords
    columns = rows.keyword, rows.clicks, rows.conversions, costs_of(rows, None).figures
    return tuple(column.tolist() for column in columns)


EXPECTED = (["red shoes", "靴, 赤", "NA"], [1200, 40, 0], [30, 2, 0], [0.5, 1.25, 0.875])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, form, encoding):
    assert read(tmp_path / "k.csv", form, encoding=encoding) == EXPECTED


def test_other_containers_and_headings(tmp_path):
    (tmp_path / "k.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read(tmp_path / "k.csv.gz", None) == EXPECTED
    pd.read_csv(tmp_path / "k.csv.gz", keep_default_na=False).to_parquet(tmp_path / "k.parquet")
    assert read(tmp_path / "k.parquet", None) == EXPECTED
    assert read(tmp_path / "k.csv", CLEAN.replace("clicks", "Klicks"), clicks="klicks") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "a,5,1,1\n\n,3,1,1\nb,1,0,1\n", "row 4, column keyword: '' is not a keyword"),
        ("title\n" + HEADER + "a,5,1,-1\n", "row 3, column cost per click: '-1' is negative"),
        (HEADER + "a,many,1,1\n", "row 2, column clicks: 'many' is not a whole number"),
        (HEADER + "a,5.5,1,1\n", "'5.5' is not a whole number"),
        (HEADER + "a,5,1,\n", "row 2, column cost per click"),
        (HEADER + "a,5,,1\n", "is blank beside clicks"),
        (HEADER + "a,5,1,1\nb,c,5,1,1\n", "row 3: it has more cells"),
        (HEADER + "a,5,1,1\nb,c,d,5,1,1\n", "row 3: it has more cells"),
        (HEADER.replace(",", ";") + "a;5;1;1.250\n", "may hold a decimal mark or thousands"),
        (HEADER.replace(" per click", "") + "a,5,1,1\nb,500,9,1.2\n", "does not grow with"),
        (HEADER.replace("cost per click", "Max. CPC") + "a,5,1,1\n", "has no cost column"),
        (HEADER + "a,5,1,1\nb,4,0,1\nTotal: all,7,1,1\n", "add up to 9 in clicks, but its total"),
        (HEADER.replace("\n", ",currency\n") + "a,5,1,1,USD\nb,4,0,1,EUR\n", "'EUR' is not USD"),
        (HEADER + "a,5,1,1\nb,4,0,1\nTotal,7,1,1\n", "its total in row 4 has 7"),
        (HEADER, "has no rows"),
        ("", "has no header"),
    ],
)
def test_bad_tables_are_refused_by_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "k.csv", content)


def test_ambiguity_is_settled_by_an_option(tmp_path):
    content = HEADER.replace(",", ";") + "café;5;1;1.250\n"
    with pytest.raises(InputError, match=r"env\.encoding"):
        read(tmp_path / "k.csv", content, encoding="cp1252")
    layout = Layout(decimal=",", encoding="cp1252")
    assert read(tmp_path / "k.csv", None, layout) == (["café"], [5], [1], [1250])


def advise(tmp_path, content):
    (path := tmp_path / "Schlüssel (1).csv").write_text(content)
    line = "method=kg_star", f"env.path={path}", "budget.total=300"
    folder = bidexp.run(*line, store=tmp_path, tracking=False).folder
    return pd.read_csv(folder / "advice.csv"), (folder / "report.html").read_text()


def test_advice_fits_the_budget_and_keeps_keywords_as_text(tmp_path):
    rows = "=HYPERLINK(1),100,4,1\n<script>x</script>,20,1,0.5\n$a_b$ 靴,0,0,\nhopeless,9000,9,1\n"
    advice, page = advise(tmp_path, HEADER + rows)
    assert 250 < advice.next_spend.sum() <= 300
    assert advice.set_index("keyword").next_clicks["hopeless"] == 0
    assert "'=HYPERLINK(1)" in set(advice.keyword) and "$a_b$ 靴" in set(advice.keyword)
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert "median of the others" in page and "raises the expected conversion rate" in page


def test_the_advice_may_be_to_buy_none(tmp_path):
    header = HEADER.replace("\n", ",value\n")
    advice, page = advise(tmp_path, header + "a,5000,50,2,10\nb,4000,45,3,20\n")
    assert advice.next_clicks.sum() == 0 and "buy none" in page
