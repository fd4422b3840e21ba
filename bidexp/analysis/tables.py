"""The tables that compare cells."""

from collections.abc import Iterator, Sequence

from bidexp.analysis import sampling
from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.findings import Table
from bidexp.analysis.numbers import figure, number
from bidexp.config.keys import label
from bidexp.store.cells import Cell

NEVER = "never bidding"
BEHIND = "behind the best"
#: More markets than this are too many for a table's columns.
_MOST_COLUMNS = 5
#: The characters of figures that fit a terminal beside the methods' names.
_ROOM = 68
_FEW_CELLS = 9
_GUARANTEE = (
    "The cells not marked worse include the true best at least 95% of the time, if paired "
    "differences are about normal. Verdicts allow for the number of cells; a ± does not."
)


def intervals_note(comparisons: Sequence[Comparison]) -> str:
    notes = {
        "repeats": "Means over repeats, ± 95% intervals.",
        "blocks": "A log's totals, ± 95% intervals from blocks of time, where those are valid.",
    }
    return " ".join(dict.fromkeys(notes[one.problem.sampling] for one in comparisons))


def optimism(cells: int) -> str:
    return (
        f"The best of {cells:,} cells is an optimistic figure: "
        "it was picked on the worlds that it is reported on."
    )


def never_bidding_text(comparison: Comparison) -> str:
    never = sampling.never_bidding(comparison.cells[0], comparison.metric.name)
    return figure(never) if never else ""


def cell_table(name: str, title: str, shown: dict[Comparison, list[Cell]], note: str = "") -> Table:
    """These cells of each comparison, beneath its name."""
    rows: list[dict[str, str]] = []
    others: list[dict[str, str]] = []
    for comparison, cells in shown.items():
        where = {"comparison": comparison.name} if len(shown) > 1 else {}
        for row, figures in _rows(comparison, cells):
            rows.append(where | row)
            others.append(figures)
    objectives = list(dict.fromkeys(comparison.metric.name for comparison in shown))
    order = ["comparison", "cell", *objectives, BEHIND, "verdict"]
    brief = [column for column in order if any(row.get(column) for row in rows)]
    rows = [
        {c: row.get(c, "") for c in brief} | more for row, more in zip(rows, others, strict=True)
    ]
    judged = any(any(comparison.verdicts) for comparison in shown)
    notes = [intervals_note(list(shown)), _GUARANTEE if judged else "", note]
    return Table(name, title, rows, " ".join(filter(None, notes)), brief)


def _rows(
    comparison: Comparison, cells: Sequence[Cell]
) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
    """Each cell's standing, and its other figures."""
    best = comparison.cells[0]
    objective = comparison.metric.name
    metrics = {m.name: m for cell in cells for m in cell.outcome.metrics if m.tabled and m.final}
    metrics.pop(objective, None)
    like = {name: _largest(cells, name) for name in (objective, *metrics)}
    for cell in cells:
        row = {"cell": comparison.label(cell), objective: figure(comparison.interval(cell))}
        if cell is not best:
            row[BEHIND] = figure(comparison.lead(best, cell), like[objective])
        totals = cell.outcome.totals
        shown = {name: metric for name, metric in metrics.items() if name in totals}
        figures = {m.title.lower(): number(totals[name], like[name]) for name, m in shown.items()}
        yield row | {"verdict": comparison.verdict(cell)}, figures
    if never := never_bidding_text(comparison):
        yield {"cell": NEVER, objective: never}, {}


def _largest(cells: Sequence[Cell], name: str) -> float:
    """The size to which a column's figures are rounded."""
    return max(abs(cell.outcome.totals.get(name, 0)) for cell in cells)


def every_cell(comparisons: Sequence[Comparison]) -> Table:
    most = max(len(comparison.cells) for comparison in comparisons)
    shown = {comparison: comparison.cells for comparison in comparisons}
    return cell_table("cells", "Every cell", shown, optimism(most) if most > 2 else "")


def leaders(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    """Where the table of every cell is too long to take in."""
    if len(comparisons) > 1 and sum(len(one.cells) for one in comparisons) > _FEW_CELLS:
        shown = {one: one.cells[:1] for one in comparisons if len(one.cells) > 1}
        if shown:
            yield cell_table("leaders", "The best cell of each comparison", shown)


def best_settings(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    """Table 1 of Park (2023): each method at its best setting, on each market."""
    best = {one: one.best_by(method_of) for one in comparisons}
    methods = list(dict.fromkeys(method for winners in best.values() for method in winners))
    tuned = any(len(winners) < len(one.cells) for one, winners in best.items())
    few = (
        len(comparisons) == 1 and len(comparisons[0].cells) <= _FEW_CELLS
    )  # every cell says it all
    side_by_side = 1 < len(comparisons) <= _MOST_COLUMNS
    complete = len(comparisons) > 2 and all(len(one) == len(methods) for one in best.values())
    if len(methods) < 2 or few or not (tuned or (side_by_side and complete)):
        return
    note = "Each was picked on the worlds that it is reported on, so these figures are optimistic."
    if side_by_side:
        rows = [{"method": method} for method in (*methods, NEVER)]
        for one, winners in best.items():
            figures = {method: figure(one.interval(cell)) for method, cell in winners.items()}
            figures[NEVER] = never_bidding_text(one)
            for row in rows:
                row[f"{one.metric.name}, {one.name}"] = figures.get(row["method"], "")
        notes = intervals_note(comparisons) + f" {note}" * tuned
        title = "Each method at its best setting" if tuned else "Each method in each comparison"
        width = sum(max(len(row[column]) for row in rows) + 2 for column in list(rows[0])[1:])
        yield Table("methods", title, rows, notes, list(rows[0]) if width <= _ROOM else ())
    if not tuned:
        return
    shown = {one: list(winners.values()) for one, winners in best.items()}
    yield cell_table("best_settings", "Each method's best setting", shown, note)


def method_of(cell: Cell) -> str:
    return label(cell.job.record.config.method)
