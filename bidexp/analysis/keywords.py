"""Findings of budgeted learning: an advertiser's advice, and policies across budgets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from bidexp.analysis import keep_pause
from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.findings import Conclusion, Table
from bidexp.analysis.intervals import Interval
from bidexp.analysis.numbers import counted, figure, listed, number, quoted
from bidexp.config.keys import Config, group_labels, identity, label
from bidexp.store.cells import Cell, varying

OVERSPENDS = " (overspends)"
_MOST_KEYWORDS = 200
_NET_REVENUE = "revenue_less_cost_per_click"
_REFERENCES = {"lp_bound": "LP bound", "optimum": "optimum", "no_exploration": "no exploration"}


@dataclass(frozen=True, eq=False)
class Advice:
    """One policy's next batch of clicks."""

    cell: Cell
    name: str  # of its file

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.cell.outcome.facts["advice"])
        if "action" in frame:
            return keep_pause.in_order(frame)
        if self.cell.outcome.facts.get("values_are") == "revenue":
            frame = frame.rename(columns={"profit_per_click": _NET_REVENUE})
        return frame.sort_values("next_spend", ascending=False, kind="stable")

    @property
    def aim(self) -> str:
        if _NET_REVENUE in self.frame:
            return "revenue less cost per click"
        return "profit per click" if "profit_per_click" in self.frame else "conversion rate"

    @property
    def bought(self) -> pd.DataFrame:
        named = self.frame.assign(keyword=keep_pause.distinct_names(self.frame))
        return named[named["next_clicks"] > 0]

    def conclusion(self, comparison: Comparison) -> Conclusion:
        facts = self.cell.outcome.facts
        bought = self.bought
        where = f"With {comparison.name}: " if comparison.name else ""
        see = f"See {self.name}.csv" + (" or advice.xlsx." if self.name == "advice" else ".")
        if "keep_pause" in facts:
            headline, sentences = keep_pause.decision(self.frame, facts)
            alarm = bool(facts["scant"])
            return Conclusion(where + headline, [*sentences, see], comparison, self.cell, alarm)
        today = "buy none, since no keyword is expected to pay for its clicks"
        if facts["commit"] is not None:
            level = f"{facts['no_exploration']:.4g}"
            today = f"take {quoted(facts['commit'])}, with an expected {self.aim} of {level}"
        sentences = [f"Committing today, {today}.", see]
        if _NET_REVENUE in self.frame:
            sentences.insert(1, "Revenue is not profit: set env.margin for advice on profit.")
        if bought.empty:
            headline = "No test within this budget is expected to change the choice."
            return Conclusion(where + headline, sentences, comparison, self.cell)
        clicks = counted(bought["next_clicks"].sum(), "click")
        keywords = listed(list(map(quoted, bought["keyword"])))
        headline = f"Buy {clicks} for {bought['next_spend'].sum():,.2f}, on {keywords}."
        gain = (
            f"This batch, from {comparison.label(self.cell)}, raises the expected {self.aim} "
            f"of the final choice by {facts['gain']:.4g}."
        )
        return Conclusion(where + headline, [gain, *sentences], comparison, self.cell)

    def table(self) -> Table:
        if "keep_pause" in self.cell.outcome.facts:
            return keep_pause.table(self.name, self.frame, self.cell.outcome.facts)
        bought = self.bought
        rows = []
        for keyword in bought[:_MOST_KEYWORDS].itertuples():
            row = {"keyword": keyword.keyword, "clicks": f"{keyword.next_clicks:,}"}
            row |= {"spend": f"{keyword.next_spend:,.2f}", "estimated rate": f"{keyword.rate:.2%}"}
            if "profit_per_click" in bought:
                row[self.aim] = number(keyword.profit_per_click, 1)
            rows.append(row)
        if len(bought) > _MOST_KEYWORDS:
            rows.append({"keyword": f"{len(bought) - _MOST_KEYWORDS:,} more in {self.name}.csv"})
        totals = {"clicks": f"{bought['next_clicks'].sum():,}"}
        totals["spend"] = f"{bought['next_spend'].sum():,.2f}"
        rows.append({"keyword": "in all"} | totals)
        title = f"The next batch of clicks ({self.cell.job.record.name})"
        return Table(self.name, title, rows, " ".join(self.cell.outcome.facts["notes"]), [*rows[0]])


def doubts(comparisons: Sequence[Comparison]) -> list[Conclusion]:
    """What undermines any advice from the file."""
    found = {}
    for cell in (cell for comparison in comparisons for cell in comparison.cells):
        facts = cell.outcome.facts
        if facts.get("mismatch"):
            found[facts["mismatch"]] = "The file does not match its own total."
        if facts.get("scant") and "no_exploration" in facts:
            found[facts["scant"]] = "There is too little evidence for firm advice."
    first = comparisons[0]
    return [Conclusion(headline, [why], first, alarm=True) for why, headline in found.items()]


def advice_of(comparison: Comparison, alone: bool) -> list[Advice]:
    """Each cell's, the largest exact gain first. That one is advice.csv, if it is `alone`."""
    cells = [cell for cell in comparison.cells if "advice" in cell.outcome.facts]
    cells.sort(key=lambda cell: -cell.outcome.facts["gain"])
    found = [Advice(cell, f"advice_{cell.job.number}") for cell in cells]
    if alone and found:
        return [Advice(cells[0], "advice"), *(found if len(found) > 1 else ())]
    return found


@dataclass(frozen=True)
class Budget:
    """The policies that ran on one set of arms with one budget, those that overspend included."""

    name: str
    total: float
    arms: str  # equal for equal arms and worlds
    values: dict[str, Interval]
    cells: dict[str, Cell]
    references: dict[str, float]


def budgets(comparisons: Sequence[Comparison]) -> list[Budget]:
    grouped: dict[tuple[str, float], list[tuple[Comparison, Cell]]] = {}
    for one in comparisons:
        if "no_exploration" in one.cells[0].outcome.facts and one.problem.budgets[0]:
            key = identity(one.problem.worlds), one.problem.budgets[0]["total"]
            grouped.setdefault(key, []).extend((one, cell) for cell in one.cells)
    names = group_labels([[cell.values for _, cell in pairs] for pairs in grouped.values()])
    inner = [key for pairs in grouped.values() for key in varying([cell for _, cell in pairs])]
    found = []
    for name, ((arms, total), pairs) in zip(names, grouped.items(), strict=True):
        values = {}
        cells = {}
        known: Config = {}
        for one, cell in sorted(pairs, key=lambda pair: pair[1].job.number):
            keys = [*cell.job.record.config.method, *inner]
            policy = (
                label({key: cell.values.get(key) for key in keys}) + OVERSPENDS * one.overspends
            )
            values[policy] = one.interval(cell)
            cells[policy] = cell
            known |= cell.outcome.facts | cell.outcome.totals
        references = {text: known[key] for key, text in _REFERENCES.items() if key in known}
        found.append(Budget(name, total, arms, values, cells, references))
    return found


def value_table(found: Sequence[Budget]) -> Iterator[Table]:
    if not found:
        return
    policies = dict.fromkeys(policy for budget in found for policy in budget.values)
    known = [text for text in _REFERENCES.values() if any(text in b.references for b in found)]
    rows = {name: {"policy": name} for name in (*policies, *known)}
    for budget in found:
        column = budget.name or "value"
        for policy, value in budget.values.items():
            rows[policy][column] = figure(value, 0.1)
        for text, level in budget.references.items():
            rows[text][column] = number(level, 0.1)
    note = (
        "Value is the posterior mean of the arm finally chosen. A policy's is a mean over sampled "
        "repeats, ± a 95% interval; the last rows are exact. No policy within the budget can "
        "expect more than the optimum or the LP bound, so a mean above them is sampling noise."
    )
    if any(not value.known for budget in found for value in budget.values.values()):
        note += " One repeat is a single draw, with no interval."
    if any("LP bound" not in budget.references for budget in found):
        note += " The LP is too large for some budgets, so its bound is left out there."
    columns = [budget.name or "value" for budget in found]
    brief = ["policy", *columns] if len(columns) <= 3 else ()
    yield Table("values", "Value of each policy", list(rows.values()), note, brief)
