"""What a reader is asked for, and how headings are matched to it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bidexp.interfaces import InputError

#: How far down the header may lie, below titles and empty rows.
HEAD_LINES = 50


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # its possible headings, in any letter case; the first is the usual one
    kind: Literal["text", "time", "number", "whole"] = "number"
    required: bool = True

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "whole")


@dataclass(frozen=True)
class Layout:
    """What the user has said about a file."""

    columns: tuple[str, ...] | None = None  # the headings, for a file without any
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None


def plain(heading: Any) -> str:
    """Without letter case, punctuation, or a unit in brackets."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", str(heading).casefold())


def find_header(path: Path, rows: Sequence[Sequence[str]], wanted: Mapping[str, Column]) -> int:
    """The first of the rows that names the most of the wanted columns."""
    known = {plain(name) for column in wanted.values() for name in column.names} - {""}
    matches = [len(known & set(map(plain, row))) for row in rows]
    if not any(matches):
        names = ", ".join(column.names[0] for column in wanted.values() if column.required)
        raise InputError(
            f"{path} has no header with {names}: map other headings with env.names, "
            "or give those of a file without any in env.columns"
        )
    return matches.index(max(matches))


def locate(path: Path, wanted: Mapping[str, Column], names: Sequence[str]) -> dict[str, int]:
    """Each wanted column's position among the file's headings."""
    places = {}
    for key, column in wanted.items():
        # Earlier spellings win, so a file may have both `price` and a lesser namesake.
        found = next(filter(None, (_positions(one, names) for one in column.names)), [])
        if len(found) > 1:
            raise InputError(f"{path} has two columns named {names[found[0]]}")
        if found:
            places[key] = found[0]
        elif column.required:
            hint = f"; if one of them is it, set env.names.{key}" if key.isidentifier() else ""
            listed = ", ".join(filter(None, names[:40]))
            raise InputError(f"{path} has no column {column.names[0]}, only {listed}{hint}")
    return places


def refuse_long(path: Path, rows: int, most_rows: int) -> None:
    if rows > most_rows:
        raise InputError(f"{path} has more than the limit of {most_rows:,} rows")


def _positions(spelling: str, names: Sequence[str]) -> list[int]:
    """`Conversions` wins over `Conversions (by conv. time)`, unless that is what is asked for."""
    alike = [place for place, name in enumerate(names) if plain(name) == plain(spelling)]
    exact = [place for place in alike if _letters(names[place]) == _letters(spelling)]
    return exact or alike


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())
