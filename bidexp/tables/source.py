"""The settings of every env that reads a user's table."""

from pathlib import Path
from typing import Literal

from bidexp.settings import settings
from bidexp.tables.columns import Layout


@settings
class TableSource:
    path: Path | None
    columns: list[str] | None
    decimal: Literal[".", ","] | None
    encoding: str | None

    @property
    def layout(self) -> Layout:
        return Layout(tuple(self.columns) if self.columns else None, self.decimal, self.encoding)
