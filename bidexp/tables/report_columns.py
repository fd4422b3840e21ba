"""The headings of keyword reports: Google Ads, Microsoft Advertising, Amazon Ads, and one's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bidexp.interfaces import InputError
from bidexp.tables.columns import Column, plain

#: Amazon's windows of attribution, the usual ones first.
_WINDOWS = ("7 day", "14 day", "30 day", "1 day")


def _text(*names: str) -> Column:
    return Column(names, "text", required=False)


def _number(*names: str) -> Column:
    return Column(names, required=False)


_KEYWORDS = ("keyword", "keywords", "search keyword", "keyword text", "targeting")
_SEARCH_TERMS = ("search term", "suchbegriff", "customer search term", "search query")
_ORDERS = (*(f"{window} total orders" for window in _WINDOWS), "orders", "purchases")
_SALES = (*(f"{window} total sales" for window in _WINDOWS), "sales")

#: With the keyword's text, these make one keyword.
IDENTITY = {
    "match_type": _text(
        "search keyword match type",
        "bid match type",
        "keyword match type",
        "match type",
        "keyword-option",
    ),
    "campaign": _text("campaign", "campaign name", "kampagne"),
    "ad_group": _text("ad group", "ad group name", "anzeigengruppe"),
    "account": _text("account", "account name", "konto"),
    "keyword_id": _text("keyword id"),
}
STATUSES = {
    "keyword status": _text(
        "keyword status", "keyword state", "search keyword status", "keyword-status", "state"
    ),
    "status": _text("status", "delivery"),
    "status reasons": _text("status reasons", "statusgründe", "gründe für status"),
    "campaign status": _text("campaign status", "campaign state", "kampagnenstatus"),
    "ad group status": _text("ad group status", "ad group state", "anzeigengruppenstatus"),
    "search term status": _text("added/excluded", "hinzugefügt/ausgeschlossen"),
}
FIGURES = {
    "clicks": Column(("clicks", "klicks", "interactions", "interaktionen"), "whole"),
    "conversions": Column(("conversions", "conv", "conversions qualified", *_ORDERS)),
    "cost": _number("cost", "spend", "kosten", "total cost", "ausgaben"),
    "cost_per_click": _number(
        "cost per click",
        "cpc",
        "avg cpc",
        "average cpc",
        "cost / click",
        "durchschn cpc",
        "avg cost",
    ),
    # Profit is only ever in a table of one's own. A console knows only revenue.
    "value": _number("value per conversion", "value", "profit per conversion"),
    "revenue": _number(
        "conv value", "conversion value", "total conv value", "revenue", "conv-wert", *_SALES
    ),
    "revenue_per_conversion": _number("value / conv", "revenue per conversion", "wert/conv"),
}
COLUMNS = {
    "keyword": Column((*_KEYWORDS, *_SEARCH_TERMS), "text"),
    **FIGURES,
    **IDENTITY,
    **STATUSES,
    "currency": _text("currency code", "currency", "währungscode"),
}
#: What the consoles split a keyword's figures by.
_SEGMENTS = (
    *("day", "date", "week", "month", "quarter", "year", "time period", "start date", "hour"),
    *("day of week", "hour of day", "tag", "woche", "monat", "device", "device type", "gerät"),
    *("network", "click type", "top vs other", "placement", "conversion action", *_SEARCH_TERMS),
)


def named_columns(names: Mapping[str, str]) -> dict[str, Column]:
    names = dict(names)
    for key in ("revenue", "revenue_per_conversion"):
        if is_named(names.get("value", ""), key):
            names[key] = names.pop("value")  # it is not the profit on one conversion
    taken = set(map(plain, names.values()))
    wanted = {}
    for key, column in COLUMNS.items():
        free = tuple(name for name in column.names if plain(name) not in taken)
        wanted[key] = replace(column, names=free or column.names[:1])
    for key, name in names.items():
        wanted[key] = Column((name,), COLUMNS[key].kind)
    if "cost_per_click" in names and "cost" not in names:
        del wanted["cost"]
    return wanted


def choose_columns(
    path: Path, wanted: Mapping[str, Column], headings: Sequence[str]
) -> dict[str, Column]:
    """Adds the segments, and the first column, where a total's label may stand."""
    present = set(map(plain, headings))

    def found(key: str) -> list[str]:
        return [plain(name) for name in wanted.get(key, _text()).names if plain(name) in present]

    if all(map(found, ("keyword", "clicks"))):
        if not found("conversions"):
            raise InputError(
                f"{path} has no conversions column: download the report with Conversions, or name "
                "the column to count in env.names.conversions"
            )
        if not (found("cost") or found("cost_per_click")):
            raise InputError(
                f"{path} has no cost column: download the report with Cost, or name the total in "
                "env.names.cost, or the price of a click in env.names.cost_per_click"
            )
    used = {name for key in wanted for name in found(key)[:1]}
    others = {}
    for place, heading in enumerate(headings):
        segment = plain(heading) in map(plain, _SEGMENTS)
        if plain(heading) not in {"", *used} and (segment or place == 0):
            others[f"{'segment' if segment else 'other'} {heading}"] = _text(heading)
    return dict(wanted) | others


def is_named(heading: str, key: str) -> bool:
    """Whether a console would mean this column by this heading."""
    return plain(heading) in map(plain, COLUMNS[key].names)
