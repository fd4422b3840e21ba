"""Prints the findings: the conclusions, one short table, and what to run next."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from bidexp.analysis.findings import Conclusion, Findings, Table
from bidexp.analysis.numbers import listed
from bidexp.store.lines import printable

_WIDTH = 80
_MOST_ROWS = 12
#: So many conclusions fit in full, and so many as headlines.
_MOST_IN_FULL, _MOST_HEADLINES = 4, 16


def show(findings: Findings) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, 100) if console.is_terminal else _WIDTH
    conclusions = findings.conclusions
    console.print()
    for conclusion in conclusions[:_MOST_HEADLINES]:
        _show_conclusion(console, conclusion, len(conclusions) <= _MOST_IN_FULL)
    if len(conclusions) > _MOST_HEADLINES:
        console.print(f"... {len(conclusions) - _MOST_HEADLINES} more in the report")
    if len(conclusions) > _MOST_IN_FULL:
        console.print()
    for table in findings.tables:
        if table.brief:
            _show_table(console, table)
    for line in findings.inputs:
        console.print(Text(f"{printable(line)}\n"))
    for step in findings.next_steps:
        console.print(Text(printable(f"Next: {step.reason[0].lower()}{step.reason[1:]}")))
        # Not through rich, which would break the line and spoil it for pasting.
        print(f"  {printable(step.command)}\n")


def _show_conclusion(console: Console, conclusion: Conclusion, in_full: bool) -> None:
    headline = Text(printable(conclusion.headline), "bold red" if conclusion.alarm else "bold")
    console.print(headline)
    # The reasons for failed jobs go to standard error.
    sentences = conclusion.sentences if conclusion.comparison or not conclusion.alarm else ()
    if sentences and (in_full or conclusion.alarm):
        console.print(Text(printable(" ".join(sentences))))
    if in_full:
        console.print()


def _show_table(console: Console, table: Table) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    words = {"comparison", "cell", "log", "bidder", "tests", "weakest", table.brief[0]}
    for column in table.brief:
        heading = Text(printable(column))
        if column in words:
            grid.add_column(heading, overflow="fold")
        else:
            # Labels and headings wrap, so that figures stay whole.
            texts = [*column.split(), *(row.get(column, "") for row in table.rows)]
            grid.add_column(heading, justify="right", width=max(map(len, texts)), overflow="fold")
    rows = [[Text(printable(row.get(column, ""))) for column in table.brief] for row in table.rows]
    if (hidden := len(rows) - _MOST_ROWS + 1) > 1 and not table.whole:
        rows[_MOST_ROWS - 2 : -1] = [[Text(f"... {hidden} more")]]
    for row in rows:
        grid.add_row(*row)
    console.print(Text(printable(table.title), "bold"), grid)
    left_out = [column for column in table.columns if column not in table.brief]
    more = f" The report also has {listed(left_out)}." if left_out else ""
    console.print(Text(printable(table.note + more), "dim"))
    console.print()
