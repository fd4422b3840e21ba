"""Sections on particular markets: several learners, replayed logs, and capped spending."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.intervals import half_width
from bidexp.analysis.results import Cell
from bidexp.report.comparison import MOST_GROUPS, NEVER, intervals
from bidexp.report.document import Block, Note, Plot, Table
from bidexp.report.groups import Group, Sweep, interval, number, summary
from bidexp.report.plots import COLOURS, MOST_CURVES, bands, panels, shared_legend

_REPLAY_COLUMNS = ("wins", "conversions", "predicted_conversions", "spend", "profit", "surplus")


def _notes(cells: list[Cell]) -> list[str]:
    return list(
        dict.fromkeys(note for cell in cells for note in cell.outcome.facts.get("notes", ()))
    )


def learners(sweep: Sweep) -> Iterator[Block]:
    cells = [cell for group in sweep.auctions for cell in group.cells if "agent" in cell.curves]
    if not cells:
        return
    market, agents = [], []
    for cell in cells:
        steps, name = cell.curves["step"].max(), {"market": cell.job.name}
        figures = {"revenue": "spend", "welfare": "welfare", "profit": "profit"}
        market.append(name | {k: summary(cell.total(v) / steps, 0.1) for k, v in figures.items()})
        for agent, rows in cell.totals.groupby("agent"):
            who = (name if len(cells) > 1 else {}) | {"agent": f"{agent} {cell.methods[agent]}"}
            columns = "profit", "regret", "spend", "wins"
            agents.append(who | {key: summary(rows[key].to_numpy()) for key in columns})
            agents[-1][f"regret of {NEVER}"] = summary(rows["optimal_profit"].to_numpy())
    note = intervals(sweep)
    yield Table("market", "The market, per auction", market, note, headline=True)
    note = " ".join([note, *_notes(cells)])
    yield Table("agents", "Each advertiser", agents, note, headline=len(cells) == 1)
    yield Plot("revenue", "Revenue over time", partial(_draw_revenue, cells[:MOST_CURVES]))


def replay(sweep: Sweep) -> Iterator[Block]:
    groups = [group for group in sweep.auctions if group.cells[0].outcome.facts.get("log")]
    if not groups:
        return
    rows = []
    for group in groups:
        where = {"log": group.name} if len(groups) > 1 else {}
        for cell in group.cells[: 1 if sweep.searched else None]:
            names = (name for name in _REPLAY_COLUMNS if name in cell.outcome.totals)
            figures = {name.replace("_", " "): summary(cell.total(name)) for name in names}
            rows.append(where | {"bidder": group.label(cell)} | figures)
        totals = group.cells[0].outcome.totals
        ceilings = {key: number(totals[f"{key}_ceiling"]) for key in ("conversions", "profit")}
        rows.append(where | {"bidder": "ceiling, in hindsight"} | ceilings)
    surplus = (
        "Predicted conversions add up the rates of auctions won; surplus is their value less spend."
    )
    note = " ".join([intervals(sweep), surplus, *_notes([group.cells[0] for group in groups])])
    yield Table("replay", "What was won", rows, note, headline=not sweep.searched)


def pacing(sweep: Sweep) -> Iterator[Block]:
    groups = [group for group in sweep.auctions if "plan" in group.cells[0].outcome.totals]
    groups = [group for group in groups if "agent" not in group.cells[0].curves]
    if not groups:
        return
    yield Plot("pacing", "Spend against the plan, and the multiplier", partial(_draw_pace, groups))
    if not all("regret" in group.cells[0].outcome.totals for group in groups):
        return
    yield Note("Under a budget, the optimal profit is the fluid bound, and regret counts from it.")
    rows = [
        {"budget": group.name or "as given", "cell": group.label(cell)}
        | {"profit / bound": interval(*_share(cell), like=0.1)}
        | {"spend / budget": number(totals["spend"] / (totals["budget"] or 1), like=0.1)}
        for group in groups
        for cell in group.cells
        for totals in [cell.outcome.totals]
    ]
    note = f"Expected profit as a share of the fluid bound. {intervals(sweep)}"
    yield Table("bound", "Profit as a share of the bound", rows, note, headline=len(rows) > 1)
    if len(groups) > 1:
        yield Plot("bound", "Profit as a share of the bound", partial(_draw_shares, groups))


def _share(cell: Cell) -> tuple[float, float]:
    shares = 1 - cell.total("regret") / np.maximum(cell.total("optimal_profit"), 1e-300)
    return float(shares.mean()), float(half_width(shares))


def _named(group: Group) -> dict[str, Cell]:
    """In the sweep's own order, so that a controller keeps its colour from plot to plot."""
    cells = sorted(group.cells[:MOST_CURVES], key=lambda cell: cell.job.number)
    return {group.label(cell): cell for cell in cells}


def _draw_pace(groups: list[Group], figure: Figure) -> None:
    groups = groups[:MOST_GROUPS]
    steered = any("multiplier" in cell.curves for group in groups for cell in group.cells)
    axes = panels(figure, len(groups) * (1 + steered), columns=max(len(groups), 2))
    for index, group in enumerate(groups):
        bands(axes[index], _named(group), "spend")
        steps, plan = group.cells[0].curve("plan")
        axes[index].plot(steps, plan.mean(axis=0), "k:", label="plan")
        axes[index].set_title(group.titled("Spend"))
        if steered:
            bands(axes[len(groups) + index], _named(group), "multiplier")
    shared_legend(figure, axes)


def _draw_shares(groups: list[Group], figure: Figure) -> None:
    (axes,) = panels(figure, 1)
    names = list(dict.fromkeys(name for group in groups for name in _named(group)))
    for index, (colour, name) in enumerate(zip(COLOURS, names, strict=False)):
        cells = [_named(group).get(name) for group in groups]
        means, halves = np.array([_share(cell) if cell else (np.nan, np.nan) for cell in cells]).T
        places = np.arange(len(groups)) + 0.8 * ((index + 0.5) / len(names) - 0.5)
        axes.bar(places, means, 0.75 / len(names), yerr=halves, color=colour, label=name)
    axes.set_xticks(range(len(groups)), [group.name for group in groups])
    axes.set(ylabel="profit / bound")
    shared_legend(figure, [axes])


def _draw_revenue(cells: list[Cell], figure: Figure) -> None:
    axes = panels(figure, 2)
    for one, name, heading in zip(axes, ("spend", "welfare"), ("Revenue", "Welfare"), strict=True):
        bands(one, {cell.job.name: cell for cell in cells}, name, per_auction=True)
        one.set_title(f"{heading} per auction")
    shared_legend(figure, axes)
