"""A keyword report as a console exports it, summed to a row for each keyword."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from bidexp.interfaces import Array, InputError
from bidexp.tables.columns import Layout
from bidexp.tables.reader import Table, file_version, read_table
from bidexp.tables.report_columns import (
    IDENTITY,
    STATUSES,
    choose_columns,
    is_named,
    named_columns,
)
from bidexp.tables.report_totals import Kinds, check_totals, sort_rows

MOST_ROWS = 5_000_000
MOST_KEYWORDS = 500_000
#: From running to gone. A row has the last whose words are in any of its statuses.
STATES = {
    "enabled": "",
    "not eligible": "not eligible|disapproved|inactive|suspended|nicht aktiv|abgelehnt",
    "paused": r"paused|\bended|pausiert|angehalten|beendet",
    "removed": "removed|deleted|archived|excluded|entfernt|gelöscht|ausgeschlossen",
}
_ROLES = {
    "keyword": "the keyword",
    "clicks": "clicks",
    "conversions": "conversions",
    "cost": "the total cost",
    "cost_per_click": "the cost of a click",
    "value": "the profit on a conversion",
    "revenue": "the total revenue",
    "revenue_per_conversion": "the revenue of a conversion",
}


@dataclass(frozen=True)
class Report:
    #: A row for each keyword: `keyword`, the `IDENTITY` that the file has, its first `row`,
    #: `status`, `clicks`, `conversions`, `cost` and `cost_per_click`; and, if the file has one,
    #: the `value` or `revenue` of one conversion. What is unknown is NaN.
    keywords: pd.DataFrame
    description: str  # of what was read, summed and set aside
    mismatch: str | None  # with the file's own totals


def read_report(path: Path, names: Mapping[str, str], layout: Layout) -> Report:
    return _read_report(path.resolve(), tuple(names.items()), layout, file_version(path))


@lru_cache(maxsize=2)
def _read_report(
    path: Path, names: tuple[tuple[str, str], ...], layout: Layout, version: object
) -> Report:
    wanted = named_columns(dict(names))
    whole = read_table(path, wanted, partial(choose_columns, path, wanted), layout, MOST_ROWS)
    kinds = sort_rows(whole)
    if not kinds.keywords.any():
        raise InputError(f"{path} has no keywords, only totals or notes")
    numbers = {key: column[kinds.keywords] for key, column in whole.numbers.items()}
    table = replace(whole, text=whole.text[kinds.keywords], numbers=numbers)
    _check_cells(table)
    _check_cost(table, dict(names))
    verdict, agrees = check_totals(whole, kinds)
    keywords = _summed(table)
    if len(keywords) > MOST_KEYWORDS:
        raise InputError(f"{path} has more than the limit of {MOST_KEYWORDS:,} keywords")
    description = " ".join([*_describe(table, keywords), *_set_aside(whole, kinds), verdict])
    return Report(keywords, description, None if agrees else verdict)


def _check_cells(table: Table) -> None:
    numbers = table.numbers
    for key in numbers.keys() - {"revenue", "revenue_per_conversion"}:  # which refunds may lower
        table.require(key, ~(numbers[key] < 0), "is negative")
    merged = table.text["keyword"].str.contains(r"\n.*[\n\t]|\t.*\n").to_numpy(bool)
    table.require(
        "keyword", ~merged, "holds whole rows, after a quotation mark that was not closed"
    )
    clicked = numbers["clicks"] > 0
    converted = numbers["conversions"] > 0
    # A console writes a dash for nothing. A cell that is empty may have been lost.
    empty = {key: _is_empty(table, key) for key in numbers}
    table.require("clicks", ~(empty["clicks"] & converted), "is blank beside conversions")
    table.require("conversions", ~(empty["conversions"] & clicked), "is blank beside clicks")
    if "cost" in numbers:
        table.require("cost", ~(np.isnan(numbers["cost"]) & clicked), "is blank beside clicks")
    else:
        priced = numbers["cost_per_click"] > 0
        table.require("cost_per_click", priced | ~clicked, "must be above zero beside clicks")
    for key in numbers.keys() & {"value", "revenue", "revenue_per_conversion"}:
        if not empty[key].all() or key == "value":
            table.require(key, ~(empty[key] & converted), "is blank beside conversions")
    if "currency" in table.text:
        currency = table.text["currency"].str.strip("- ").to_numpy(str)
        first = next(filter(None, currency), "")
        table.require("currency", np.isin(currency, [first, ""]), f"is not {first}, as above it")


def _is_empty(table: Table, key: str) -> Array:
    cells = table.text[key]
    return np.array(cells.isna() if cells.dtype.kind in "biuf" else cells == "", bool)


def _check_cost(table: Table, names: Mapping[str, str]) -> None:
    """A total grows with the clicks, and the price of a click does not."""
    key = "cost" if "cost" in table.numbers else "cost_per_click"
    heading = table.headings[key]
    clicks = table.numbers["clicks"]
    cost = table.numbers[key]
    known = (clicks > 0) & (cost > 0)
    log_clicks = np.log(clicks[known])
    if not is_named(heading, "cost") or len(log_clicks) < 2 or np.ptp(log_clicks) < np.log(4):
        return
    growth, _ = np.polyfit(log_clicks, np.log(cost[known]), 1)
    if key == "cost_per_click" and growth > 0.6:
        raise InputError(
            f'env.names.cost_per_click: "{heading}" in {table.path} grows with the clicks, so it '
            "is a total. Leave this setting out, and it is read as one"
        )
    confirmed = "cost" in names or table.headings.keys() & {"cost_per_click", *IDENTITY}
    if key == "cost" and growth < 0.3 and not confirmed:
        raise InputError(
            f'{table.path}: "{heading}" does not grow with the clicks. If it is the price of one '
            f"click, head it CPC; if it is a total, set env.names.cost={heading}"
        )


def _summed(table: Table) -> pd.DataFrame:
    """Sums each keyword's segments, and only then divides."""
    text = table.text
    numbers = table.numbers
    identity = [key for key in ("keyword", *IDENTITY) if key in text]
    rows = text[identity].assign(row=text.index, status=_states(table))
    rows["clicks"] = clicks = np.nan_to_num(numbers["clicks"])
    rows["conversions"] = conversions = np.nan_to_num(numbers["conversions"])
    rows["cost_per_click"] = numbers.get("cost_per_click", np.nan)
    rows["cost"] = np.nan_to_num(numbers.get("cost", clicks * rows["cost_per_click"]))
    sums = {"row": "first", "status": "min", "cost_per_click": "max"}
    sums |= dict.fromkeys(("clicks", "conversions", "cost"), "sum")
    source = _value_source(table)
    if source:
        total = numbers[source] * (1 if source == "revenue" else conversions)
        rows["total"] = np.nan_to_num(total)
        rows["each"] = np.nan if source == "revenue" else numbers[source]
        sums |= {"total": "sum", "each": "max"}

    # In a bare table, two rows of one text may be two ad groups' keywords.
    bare = len(identity) == 1 and not _segments(table)
    by = rows.index if bare else [_comparable(text[key]) for key in identity]
    keywords = rows.groupby(by, sort=False).agg(dict.fromkeys(identity, "first") | sums)
    keywords = keywords.reset_index(drop=True)
    keywords["status"] = np.array(list(STATES))[keywords["status"]]
    keywords[["conversions", "cost"]] = keywords[["conversions", "cost"]].round(10)
    keywords["clicks"] = keywords["clicks"].astype(np.int64)
    paid = keywords["cost"] / keywords["clicks"].where(keywords["clicks"] > 0)
    price = paid.fillna(keywords["cost_per_click"])
    keywords["cost_per_click"] = price.where(price > 0).round(13)
    if source:
        converted = keywords["conversions"].where(keywords["conversions"] > 0)
        each = keywords.pop("each")
        value = (keywords.pop("total").clip(lower=0) / converted).fillna(each.where(each > 0))
        keywords["value" if source == "value" else "revenue"] = value.round(12)
    return keywords


def _comparable(cells: pd.Series) -> pd.Series:
    """The same for texts that look alike."""
    return cells.str.normalize("NFKC").rename(None)


def _value_source(table: Table) -> str | None:
    """A console that tracks no values shows zero, or one for each conversion."""
    numbers = table.numbers
    if "value" in numbers and (numbers["value"] > 0).any():
        return "value"
    for key, ones in (("revenue", numbers["conversions"]), ("revenue_per_conversion", 1)):
        if key in numbers and ((numbers[key] > 0) & (numbers[key] != ones)).any():
            return key
    return None


def _states(table: Table) -> Array:
    """[row] places in `STATES`."""
    state = np.zeros(len(table.text), np.int64)
    for key in STATUSES.keys() & set(table.text):
        for place, words in list(enumerate(STATES.values()))[1:]:
            said = table.text[key].str.contains(words, case=False).to_numpy(bool)
            state = np.maximum(state, place * said)
    return state


def _segments(table: Table) -> list[str]:
    return [heading for key, heading in table.headings.items() if key.startswith("segment ")]


def _describe(table: Table, keywords: pd.DataFrame) -> Iterator[str]:
    skipped = {"value", "revenue", "revenue_per_conversion"} - {_value_source(table)}
    skipped |= {"cost_per_click"} if "cost" in table.numbers else set()
    used = [key for key in _ROLES if key in table.headings and key not in skipped]
    taken = "; ".join(f'"{table.headings[key]}" as {_ROLES[key]}' for key in used)
    yield f"Read {len(table.text):,} rows of {table.path.name}: {taken}."
    over = " and ".join(f'"{heading}"' for heading in _segments(table)) or "repeated rows"
    summed = f"Summed over {over}, they" if len(keywords) < len(table.text) else "They"
    clicks, conversions, cost = keywords[["clicks", "conversions", "cost"]].sum()
    totals = f"{clicks:,.0f} clicks, {conversions:,.10g} conversions and a cost of {cost:,.2f}"
    if "revenue" in keywords:
        revenue = (keywords["revenue"] * keywords["conversions"]).sum()
        revenue = np.nansum(table.numbers.get("revenue", revenue))
        totals += f", for a revenue of {revenue:,.2f}"
    yield f"{summed} are {len(keywords):,} keywords, with {totals}."


def _set_aside(table: Table, kinds: Kinds) -> Iterator[str]:
    parts = []
    names = {"of totals": kinds.totals, "of notes": kinds.footers, "with no keyword": kinds.unnamed}
    for name, mask in names.items():
        if rows := table.text.index[mask].tolist():
            where = f"row {rows[0]}" if len(rows) == 1 else f"{len(rows):,} rows"
            parts.append(f"{where} {name}" + f", from row {rows[0]}" * (len(rows) > 1))
    if parts:
        yield f"Set aside: {'; '.join(parts)}."
