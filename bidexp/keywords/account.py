"""An advertiser's keyword table: read and checked, with a prior fitted across its keywords."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, expit, logit

from bidexp.interfaces import Array, InputError
from bidexp.tables.columns import Column, Layout
from bidexp.tables.reader import Table, read_table

MOST_KEYWORDS = 200_000
COLUMNS = {
    "keyword": Column(("keyword", "keywords", "search keyword", "keyword text"), "text"),
    "clicks": Column(("clicks",), "whole"),
    "conversions": Column(("conversions", "conv")),
    # Not a bare "cost", which in an ads console is the total.
    "cost_per_click": Column(("cost per click", "cpc", "avg cpc", "average cpc", "cost / click")),
    "value": Column(("value per conversion", "value", "value / conv"), required=False),
}


@dataclass(frozen=True)
class Account:
    """Each array is [keyword]."""

    keywords: list[str]
    clicks: Array
    conversions: Array
    costs: Array
    values: Array | None
    notes: list[str]  # what was assumed


def read_account(
    path: Path, names: dict[str, str], layout: Layout, default_cost: float | None
) -> Account:
    wanted = COLUMNS | {key: Column((name,), COLUMNS[key].kind) for key, name in names.items()}
    table, notes = _without_totals(read_table(path, wanted, layout, MOST_KEYWORDS))
    clicks, conversions, costs = (
        table.numbers[key] for key in ("clicks", "conversions", "cost_per_click")
    )
    table.require("keyword", (table.text["keyword"] != "").to_numpy(), "is not a keyword")
    for key, numbers in table.numbers.items():
        table.require(key, ~(numbers < 0), "is negative")
    table.require("clicks", ~np.isnan(clicks) | ~(conversions > 0), "is blank beside conversions")
    table.require("conversions", ~np.isnan(conversions) | ~(clicks > 0), "is blank beside clicks")
    clicks = np.nan_to_num(clicks)
    conversions = np.nan_to_num(conversions)
    table.require("conversions", conversions <= clicks, "is more than the clicks")
    priced = costs > 0
    table.require("cost_per_click", priced | (clicks == 0), "must be above zero beside clicks")
    if not priced.all():
        if default_cost is None and not priced.any():
            raise InputError(f"{path} gives no cost per click; set env.default_cost")
        cost = default_cost or float(np.median(costs[priced]))
        source = "env.default_cost" if default_cost else "the median of the others"
        notes.append(
            f"Untested keywords with no cost ({(~priced).sum()}) take {cost:.4g}, {source}."
        )
        costs = np.where(priced, costs, cost)
    values = table.numbers.get("value")
    if values is not None:
        # A console shows no value, or zero, for a keyword that has yet to convert.
        table.require(
            "value", ~np.isnan(values) | (conversions == 0), "is blank beside conversions"
        )
        unknown = ~(values > 0) & (conversions == 0)
        table.require("value", ~unknown | ~unknown.all(), "is no value, and no other row has one")
        if unknown.any():
            value = float(np.median(values[~unknown]))
            count = unknown.sum()
            notes.append(f"Keywords with no value ({count}) take {value:.4g}, the others' median.")
            values = np.where(unknown, value, values)
    return Account(table.text["keyword"].tolist(), clicks, conversions, costs, values, notes)


def fit_prior(clicks: Array, conversions: Array) -> tuple[float, float]:
    """The mean rate and the weight in clicks of the most probable Beta prior.

    The hyperprior of Gelman et al. (2013, section 5.3) keeps both finite on little data.
    """

    def loss(point: Array) -> float:
        rate = expit(point[0])
        weight = np.exp(point[1])
        hits = rate * weight
        misses = (1 - rate) * weight
        evidence = betaln(hits + conversions, misses + clicks - conversions) - betaln(hits, misses)
        return float(2.5 * point[1] - np.log(hits * misses) - evidence.sum())

    pooled = (conversions.sum() + 1) / (clicks.sum() + 2)
    start = [logit(pooled), np.log(2 / pooled)]
    bounds = [(-15, 15), (np.log(2), 15)]
    best = minimize(loss, start, method="Nelder-Mead", bounds=bounds, tol=1e-7).x
    return float(expit(best[0])), float(np.exp(best[1]))


def _without_totals(table: Table) -> tuple[Table, list[str]]:
    """Consoles add rows of totals, which would otherwise pass for a well-tested keyword."""
    labels = table.text["keyword"]
    clicks = np.nan_to_num(table.numbers["clicks"])
    totals = np.array(labels.str.match(r"(grand )?totals? ?:", case=False), bool)
    sums = (2 * clicks == clicks[~totals].sum()) & (clicks > 0)
    named = labels.str.fullmatch(r"(grand )?totals?|sum|summe|gesamt|", case=False).to_numpy(bool)
    totals |= named & sums
    if not totals.any():
        return table, []
    if totals.all():
        raise InputError(f"{table.path} has totals but no keywords")
    numbers = {key: column[~totals] for key, column in table.numbers.items()}
    rows = ", ".join(map(str, table.text.index[totals]))
    kept = replace(table, text=table.text[~totals], numbers=numbers)
    return kept, [f"Rows of totals were left out: {rows}."]
