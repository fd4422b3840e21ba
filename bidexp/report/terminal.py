"""Prints a report's headline tables."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from bidexp.report.document import Table

_MOST_ROWS = 24


def show(tables: Sequence[Table]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200
    for table in tables:
        frame = table.frame
        hidden = len(frame) - _MOST_ROWS
        grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for index, column in enumerate(frame.columns):
            grid.add_column(Text(column), justify="right" if index else "left", overflow="fold")
        rows = [[Text(text) for text in row] for row in frame.to_numpy()]
        if hidden > 1:
            rows[_MOST_ROWS - 1 : -1] = [[Text(f"... {hidden} more in the report")]]
        for row in rows:
            grid.add_row(*row)
        console.print(Text(f"\n{table.title}", "bold"), grid)
        console.print(Text(f"{table.note}\n", "dim"), width=min(console.width, 100))
