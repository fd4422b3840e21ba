"""Sections on budgeted learning: an advertiser's advice, and policies across budgets."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bidexp.analysis.intervals import half_width
from bidexp.analysis.results import Cell, write_csv
from bidexp.config.keys import label, spell
from bidexp.report.comparison import MOST_GROUPS, PAIRED, intervals, paired
from bidexp.report.document import Block, Note, Plot, Table
from bidexp.report.groups import Group, Sweep, number, summary, varying
from bidexp.report.plots import COLOURS, panels

_OVERSPENDS = " (overspends)"
_MOST_KEYWORDS = 200


def advice(sweep: Sweep) -> Iterator[Block]:
    """Also writes the whole table, as advice.csv."""
    cells = [cell for cell in sweep.results.finished if "advice" in cell.outcome.facts]
    for cell in cells:
        facts, name = cell.outcome.facts, "advice" + f"_{cell.job.number}" * (len(cells) > 1)
        frame = pd.DataFrame(facts["advice"]).sort_values(
            "next_spend", ascending=False, kind="stable"
        )
        write_csv(frame, sweep.results.folder / f"{name}.csv")
        if len(cells) > MOST_GROUPS:
            continue
        bought = frame[frame["next_clicks"] > 0]
        aim = "profit per click" if "profit_per_click" in frame else "conversion rate"
        rows = [
            {"keyword": row.keyword, "clicks": f"{row.next_clicks:,}"}
            | {"spend": f"{row.next_spend:,.2f}", "estimated rate": f"{row.rate:.2%}"}
            | ({aim: number(row.profit_per_click, 1)} if "profit_per_click" in frame else {})
            for row in bought[:_MOST_KEYWORDS].itertuples()
        ]
        clicks, spend = bought["next_clicks"].sum(), bought["next_spend"].sum()
        rows.append({"keyword": "in all", "clicks": f"{clicks:,}", "spend": f"{spend:,.2f}"})
        today = "buy none, since no keyword is expected to pay for its clicks"
        if facts["commit"] is not None:
            today = (
                f'take "{facts["commit"]}", with an expected {aim} of {facts["no_exploration"]:.4g}'
            )
        gain = f"This batch raises the expected {aim} of the final choice by {facts['gain']:.4g}."
        gain = gain if clicks else "No test within this budget is expected to change that."
        note = " ".join([f"Committing today, {today}.", gain, *facts["notes"], f"See {name}.csv."])
        heading = f"The next batch of clicks ({cell.job.name})"
        yield Table(name, heading, rows, note, headline=len(cells) == 1)


def policies(sweep: Sweep) -> Iterator[Block]:
    groups = [group for group in sweep.groups if "no_exploration" in group.cells[0].outcome.facts]
    if not groups:
        return
    everyone = [cell for group in groups for cell in group.cells]
    keys = list(dict.fromkeys(["method", *(key for group in groups for key in group.keys)]))
    note = (
        f"Value is the posterior mean of the arm finally chosen. {intervals(sweep)} "
        "No policy within the budget can expect more than the optimum, or the LP bound."
    )
    columns = [{_name(c, keys): summary(c.total("value"), 0.1) for c in g.cells} for g in groups]
    for column, group in zip(columns, groups, strict=True):
        column |= {name: number(value, 0.1) for name, value in _references(group).items()}
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [
        {"policy": name}
        | {g.name or "value": c.get(name, "") for g, c in zip(groups, columns, strict=True)}
        for name in sorted(
            names, key=lambda name: name in ("LP bound", "optimum", "no exploration")
        )
    ]
    yield Table("values", "Value of each policy", rows, note)
    if any("lp_bound" not in cell.outcome.totals for cell in everyone):
        yield Note("The LP is too large for some budgets, so its bound is left out there.")
    said = (cell.outcome.facts for cell in everyone)
    yield from map(Note, dict.fromkeys(n for f in said if "advice" not in f for n in f["notes"]))
    if set(varying(everyone)) - set(keys) == {"budget.total"}:
        draw = partial(_draw_values, groups, keys)
        yield Plot("values", "Value against budget", draw, "Bars are 95% intervals.")
    if any(len(group.cells) > 1 for group in groups):
        rows = [
            {"instance": group.name, "policy": _name(cell, keys)}
            | {"value": summary(cell.total("value"), 0.1)}
            | difference
            | {"mean spend": number(cell.outcome.totals["spend"])}
            | {"most spent": number(cell.total("spend").max())}
            for group in groups
            for cell, difference in zip(group.cells, paired(sweep, group), strict=True)
        ]
        yield Table("cells", "Every cell", rows, PAIRED)


def _name(cell: Cell, keys: list[str]) -> str:
    overspends = _OVERSPENDS if cell.outcome.facts["overspends"] else ""
    return label({key: cell.values.get(key) for key in keys}) + overspends


def _references(group: Group) -> dict[str, float]:
    known = {
        k: v for cell in group.cells for k, v in (cell.outcome.facts | cell.outcome.totals).items()
    }
    names = {"lp_bound": "LP bound", "optimum": "optimum", "no_exploration": "no exploration"}
    return {name: known[key] for key, name in names.items() if key in known}


def _draw_values(groups: list[Group], keys: list[str], figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    figure.set_size_inches(9, 4.6)
    lines: dict[str, list[tuple[float, float, float]]] = {}
    references: dict[str, list[tuple[float, float]]] = {}
    for group in sorted(groups, key=lambda group: group.cells[0].values["budget.total"]):
        budget = group.cells[0].values["budget.total"]
        for cell in sorted(group.cells, key=lambda cell: cell.job.number):
            value = cell.total("value")
            point = budget, value.mean(), float(half_width(value))
            lines.setdefault(_name(cell, keys), []).append(point)
        for name, level in _references(group).items():
            references.setdefault(name, []).append((budget, level))
    lines.pop("optimal", None)  # its exact value is drawn instead
    for colour, (name, points) in zip(COLOURS, lines.items(), strict=False):
        style = "--" if name.endswith(_OVERSPENDS) else "-"
        axes.errorbar(*np.array(points).T, color=colour, linestyle=style, marker=".", label=name)
    for name, levels in references.items():
        style, marker = {"LP bound": (":", ""), "optimum": ("", "D")}.get(name, ("-.", ""))
        axes.plot(
            *np.array(levels).T, color="#444444", label=name, ls=style, marker=marker, mfc="none"
        )
    budgets = [budget for budget, _ in references["no exploration"]]
    axes.set(xlabel="budget", ylabel="Value of the chosen arm")
    axes.set_xticks(budgets, map(spell, budgets))
    figure.legend(loc="outside right upper")
