"""Sections that compare cells: the tables with paired intervals, and the learning curves."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from bidexp.analysis.intervals import against
from bidexp.analysis.results import Cell
from bidexp.config.keys import shorten, spell
from bidexp.report.document import Block, Plot, Table
from bidexp.report.groups import Group, Sweep, interval, number, summary, varying
from bidexp.report.plots import MOST_CURVES, bands, panels, shared_legend, title

NEVER = "never bidding"
_CURVES = (
    "regret",
    "best_ad_rate",
    "win_rate",
    "rate_error",
    "spend",
    "allocation_regret",
    "profit",
    "conversions",
)
_COLUMNS = {
    "allocation_regret": "from ad choice",
    "bidding_regret": "from bidding",
    "profit": "profit",
    "spend": "spend",
    "wins": "wins",
}
#: More markets than this are too many for a table's columns, or for a plot each.
MOST_GROUPS = 4


def intervals(sweep: Sweep) -> str:
    if any(cell.outcome.facts.get("log") for cell in sweep.results.finished):
        return "Totals, ± 95% intervals from resampling blocks of time (the jackknife)."
    return "Means over repeats, ± 95% intervals."


def never_bidding(sweep: Sweep, group: Group) -> str:
    """Never bidding earns and spends nothing, so it loses the whole optimal profit."""
    if sweep.objective != "regret":
        return "0"
    return summary(group.cells[0].total("optimal_profit"))


def optimism(cells: int) -> str:
    return (
        f"The best of {cells} cells is an optimistic figure: "
        "it was picked on the worlds that it is reported on."
    )


def paired(sweep: Sweep, group: Group) -> list[dict[str, str]]:
    """Each cell's difference from the group's best, and whether the interval covers zero."""
    samples = np.stack([cell.total(sweep.objective) for cell in group.cells], axis=1)
    like = float(abs(samples.mean(axis=0)).max())
    rows = [
        {
            "against the best": interval(mean, half, like),
            "apart": "yes" if abs(mean) > half else "no",
        }
        for mean, half in zip(*against(samples, 0), strict=True)
    ]
    return [{"against the best": "best", "apart": ""}, *rows[1:]] if len(rows) > 1 else [{}]


PAIRED = (
    "Differences from the best are paired by world (in a log, by block), and their 95% "
    "intervals hold for all rows together (Bonferroni). "
    'A row with "no" under "apart" cannot be told from the best.'
)


def cell_table(sweep: Sweep, groups: list[Group], name: str, heading: str, note: str) -> Table:
    everyone = [cell for group in groups for cell in group.cells]
    keys = shorten(list(dict.fromkeys(["method", *varying(everyone)])))
    rows = []
    for group in groups:
        like = {
            k: max(abs(cell.outcome.totals.get(k, 0)) for cell in group.cells) for k in _COLUMNS
        }
        for cell, difference in zip(group.cells, paired(sweep, group), strict=True):
            totals = cell.outcome.totals
            row = {short: spell(cell.values.get(key, "")) for key, short in keys.items()}
            row[sweep.objective] = summary(cell.total(sweep.objective))
            shown = (key for key in _COLUMNS if key in totals and key != sweep.objective)
            rows.append(
                row | difference | {_COLUMNS[key]: number(totals[key], like[key]) for key in shown}
            )
        market = {
            s: rows[-1][s] for k, s in keys.items() if f"{s}=" in group.name and k != "method"
        }
        rows.append(market | {"method": NEVER, sweep.objective: never_bidding(sweep, group)})
    compared = any(len(group.cells) > 1 for group in groups)
    return Table(
        name, heading, rows, " ".join(filter(None, [intervals(sweep), PAIRED * compared, note]))
    )


def cells(sweep: Sweep) -> Iterator[Block]:
    if groups := sweep.auctions:
        most = max(len(group.cells) for group in groups)
        note = optimism(most) if most > 2 else ""
        if any("agent" in group.cells[0].curves for group in groups):
            note += (
                " Figures add up all advertisers; regret is against best responses in hindsight."
            )
        yield cell_table(sweep, groups, "cells", f"{title(sweep.objective)} of every cell", note)


def methods(sweep: Sweep) -> Iterator[Block]:
    """Table 1 of the thesis: each method at its best setting, on each market."""
    groups = sweep.auctions
    best = [group.best_by(lambda cell: str(cell.values["method"])) for group in groups]
    names = list(dict.fromkeys(cell.values["method"] for cell in sweep.results.finished))
    tuned = any(
        len(winners) < len(group.cells) for winners, group in zip(best, groups, strict=True)
    )
    few = len(groups) == 1 and len(groups[0].cells) <= 12  # the table of cells says it all
    if len(names) < 2 or not tuned or few or sweep.searched:
        return
    finalists = [Group(g.name, list(b.values())) for g, b in zip(groups, best, strict=True)]
    note = "Each was picked on the worlds that it is reported on, so these figures are optimistic."
    if len(groups) <= MOST_GROUPS:
        columns = [group.name or sweep.objective for group in groups]
        rows = [
            {"method": name}
            | {
                column: summary(winners[name].total(sweep.objective))
                for column, winners in zip(columns, best, strict=True)
                if name in winners
            }
            for name in names
        ]
        never = (never_bidding(sweep, group) for group in groups)
        rows.append({"method": NEVER} | dict(zip(columns, never, strict=True)))
        heading = f"{title(sweep.objective)} of each method at its best setting"
        yield Table("methods", heading, rows, f"{intervals(sweep)} {note}", headline=True)
    yield cell_table(sweep, finalists, "best_settings", "Each method's best setting", note)


def curves(sweep: Sweep) -> Iterator[Block]:
    groups = sweep.auctions
    note = "Means over repeats, in 95% bands. Rates are averages since the previous point."
    if groups and all(len(group.cells) == 1 for group in groups):
        chosen = {group.name or group.cells[0].job.name: group.cells[0] for group in groups}
        yield Plot("curves", "Learning curves", partial(draw_curves, chosen), note)
        return
    if 1 < len(groups) <= MOST_CURVES and not sweep.searched:
        chosen = {group.name: group.cells[0] for group in groups}
        yield Plot("markets", "The best cell in each market", partial(draw_curves, chosen), note)
    for index, group in enumerate(groups[:MOST_GROUPS], 1):
        chosen, which = _readable(group)
        name = "curves" if index == 1 else f"curves_{index}"
        draw = partial(draw_curves, chosen)
        yield Plot(name, group.titled("Learning curves"), draw, f"{which} {note}".strip())


def draw_curves(chosen: Mapping[str, Cell], figure: Figure) -> None:
    names = [name for name in _CURVES if any(name in cell.curves for cell in chosen.values())][:6]
    axes = panels(figure, len(names))
    for one, name in zip(axes, names, strict=True):
        bands(one, chosen, name)
    shared_legend(figure, axes)


def _readable(group: Group) -> tuple[dict[str, Cell], str]:
    """Few enough cells to read, and how they were picked."""
    cells, which = group.cells, ""
    if len(cells) > MOST_CURVES - 2 and "method" in group.keys:
        best = group.best_by(lambda cell: str(cell.values["method"]))
        cells, which = list(best.values())[:MOST_CURVES], "Each method's best cell."
    elif len(cells) > MOST_CURVES - 2:
        ranks = np.linspace(0, len(cells) - 1, 5).round().astype(int)
        cells, which = [cells[rank] for rank in ranks], "Five cells, from the best to the worst."
    return {group.label(cell): cell for cell in cells}, which
