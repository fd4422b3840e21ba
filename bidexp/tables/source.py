"""The settings of every env that reads a user's table."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from bidexp.settings import settings

if TYPE_CHECKING:
    from bidexp.tables.reader import Layout


@settings
class TableSource:
    path: Path | None
    columns: list[str] | None
    decimal: Literal[".", ","] | None
    encoding: str | None

    @property
    def layout(self) -> "Layout":
        from bidexp.tables.reader import Layout  # loads pandas

        return Layout(tuple(self.columns) if self.columns else None, self.decimal, self.encoding)
