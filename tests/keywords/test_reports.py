"""Consoles' exports, as downloaded. Every file in cases/ is made up."""

import json
from pathlib import Path

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from bidexp.analysis.analyse import analyse
from bidexp.interfaces import InputError
from bidexp.store.spreadsheet import write_workbook
from bidexp.tables.columns import Layout
from bidexp.tables.keyword_report import read_report

pytestmark = pytest.mark.usefixtures("undrawn")

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
READABLE = [name for name, case in EXPECTED.items() if "clicks" in case]


@pytest.fixture
def advise(run, tmp_path):
    def advise(source, line="method=keep_pause env.value=50"):
        path = CASES / source
        if "\n" in source:
            (path := tmp_path / "report.csv").write_text(source)
        results = run(f"budget.total=500 {line} env.path={path}")
        findings = analyse(results)
        notes = [table.note for table in findings.tables]
        said = " ".join([*(one.text for one in findings.conclusions), *findings.inputs, *notes])
        advice = pd.read_csv(results.folder / "advice.csv", keep_default_na=False)
        return advice, said, results

    return advise


@pytest.mark.parametrize("name", READABLE)
def test_every_case_gives_its_totals(advise, name):
    expected = EXPECTED[name]
    advice, said, _ = advise(name)
    assert len(advice) == expected["keywords"] and f"Read {expected['rows']} rows" in said
    for column in ("clicks", "conversions", "cost"):
        assert advice[column].sum() == pytest.approx(expected[column])
    assert ("revenue of" in said) == bool(expected["value"])
    assert not expected["value"] or f"revenue of {expected['value']:,.2f}" in said
    assert advice.next_spend.sum() <= 500 and "does not match" not in said


def by_keyword(advice, column):
    return advice.set_index(advice.keyword.str.lstrip("'"))[column].to_dict()


def test_segments_are_summed_before_they_are_divided(advise):
    advice, *_ = advise("google-no-cpc.csv")
    expected = EXPECTED["google-no-cpc.csv"]["cost_per_click"]
    assert expected.items() <= by_keyword(advice, "cost_per_click").items()
    advice, *_ = advise("microsoft-by-device.csv", "method=keep_pause env.margin=0.5")
    desk = advice[(advice.keyword == "standing desk") & (advice.match_type == "Broad")].iloc[0]
    assert [desk.cost_per_click, desk.value_per_conversion] == pytest.approx(
        [635.4 / 452, 1630 / 11]
    )


def test_revenue_is_never_taken_for_profit(advise):
    name = "google-conv-value.csv"
    with pytest.raises(InputError, match=r"env\.margin: .* has revenue, which is not profit"):
        advise(name, "method=keep_pause")
    with pytest.raises(InputError, match=r"env\.value: .* does not say what a conversion is worth"):
        advise("small-table.csv", "method=keep_pause")
    advice, *_ = advise(name, "method=keep_pause env.margin=1 env.names.value=conv_value")
    values = by_keyword(advice, "value_per_conversion")
    assert EXPECTED[name]["value_per_conversion"].items() <= values.items()
    assert by_keyword(advice, "action")["cheap socks"] == "pause"
    advice, said, _ = advise(name, "method=kg_star")
    assert "Revenue is not profit" in said and "take “[cashmere bed socks]”" in said
    assert "profit_per_click" not in advice


@pytest.mark.parametrize("method", ["keep_pause", "kg_star", "round_robin"])
def test_stopped_keywords_get_no_clicks(advise, method):
    expected = EXPECTED["google-statuses.csv"]
    advice, said, _ = advise("google-statuses.csv", f"method={method} env.value=50")
    for status in ("removed", "paused"):
        assert sorted(advice.keyword[advice.status == status]) == expected[status]
    assert not advice.next_clicks[advice.status != "enabled"].any()
    assert "2 paused, 1 removed" in said and "take “free" not in said


def test_conversions_above_clicks_are_named_and_capped(advise):
    advice, said, _ = advise("google-conversions-above-clicks.csv")
    assert 'exceed clicks for [pottery gift voucher], "kids clay party"' in said
    assert advice.rate.max() < 0.5


def test_a_report_without_conversions_and_a_total_called_a_price_are_refused(advise):
    with pytest.raises(InputError, match="has no conversions column"):
        advise("google-no-conversions.csv")
    with pytest.raises(InputError, match="so it is a total"):
        advise("small-table.csv", "method=kg_star env.names.cost_per_click=cost")


def test_a_missing_row_is_noticed(advise):
    text = (CASES / "google-by-day.csv").read_text().splitlines(keepends=True)
    _, said, _ = advise("".join(text[:4] + text[5:]))
    assert said.startswith(
        "The file does not match its own total. Its rows add up to 190 in clicks"
    )


HEADER = "Keyword,Campaign,Clicks,Cost,Conversions (by conv. time),Conversions\n"


@pytest.mark.parametrize(
    ("rows", "keywords"),
    [
        ("total,A,5,5,9,1\ntotal: gym,A,5,5,9,1\n", ["total", "total: gym"]),
        ("a,Total: Fitness,5,5,9,1\nb,A,5,5,9,1\n,Total: Account,10,10,18,2\n", ["a", "b"]),
        ("Total,,10,10,18,2\na,A,5,5,9,1\nb,A,5,5,9,1\n", ["a", "b"]),
        ("a,A,5,5,9,1\nb,A,5,5,9,1\n --,,10,10,18,2\n\n@2025 Someone\n", ["a", "b"]),
        ("a,A,5,5,9,1\n --,Display,7,7,0,0\n*,A,5,5,9,1\n,Total,17,17,18,2\n", ["a", "*"]),
    ],
)
def test_totals_are_told_from_keywords(tmp_path, rows, keywords):
    (tmp_path / "k.csv").write_text(HEADER + rows)
    report = read_report(tmp_path / "k.csv", {}, Layout())
    assert report.keywords.keyword.tolist() == keywords and not report.mismatch
    assert report.keywords.conversions.sum() == 2


@pytest.mark.parametrize("rows", ["a,12,6,0\nb,5,4,0\n", "a,900,600,0\nb,5,4,0\n", "a,4,2,2\n"])
def test_scant_evidence_gets_no_confident_answer(advise, rows):
    advice, said, _ = advise("keyword,clicks,cost,conversions\n" + rows)
    assert said.startswith("There is too little evidence") and "should" not in said
    assert (advice.action == "pause").any() == ("900" in rows)


def test_keywords_stay_text_and_can_be_matched_back(advise, tmp_path):
    keywords = ["007", "=1+1", "{=1}", "+cat +grooming", "3/4", "1e5", "http://a.b", "NA", "靴"]
    rows = pd.DataFrame({"Keyword": keywords, "Clicks": 50, "CPC": 1.0, "Conversions": 2})
    write_workbook(rows, tmp_path / "sheet.xlsx")
    advice, _, results = advise(str(tmp_path / "sheet.xlsx"))
    assert not advice.keyword.str.match("[=+]").any()
    book = CalamineWorkbook.from_path(results.folder / "advice.xlsx")
    header, *cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    found = {row[header.index("row")]: row[0] for row in cells}
    assert found == dict(enumerate(keywords, 2))


def test_a_damaged_workbook_is_named(tmp_path):
    (tmp_path / "k.xlsx").write_text("keyword,clicks")
    with pytest.raises(InputError, match=r"k\.xlsx cannot be read"):
        read_report(tmp_path / "k.xlsx", {}, Layout())
