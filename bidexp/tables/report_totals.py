"""Tells a report's keywords from its totals and footers, and checks the one against the other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bidexp.interfaces import Array, InputError
from bidexp.tables.reader import Table
from bidexp.tables.report_columns import IDENTITY

_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|sum|summe|gesamt|gesamtsumme|insgesamt)"
_PLACEHOLDER = r"|-+|–|—"
_COPYRIGHT = r"^(?:©|@|\(c\)|copyright)|all rights reserved"
#: The figures that add up, and the most that a console's rounding moves one row's.
_ROUNDING = {"clicks": 0.0, "conversions": 0.005, "cost": 0.005}


@dataclass(frozen=True)
class Kinds:
    """Masks, each [row]."""

    totals: Array
    footers: Array
    unnamed: Array  # traffic of a campaign that no keyword brought

    @property
    def keywords(self) -> Array:
        return np.asarray(~(self.totals | self.footers | self.unnamed))


def sort_rows(table: Table) -> Kinds:
    text = table.text
    keyword = text["keyword"]
    nameless = _matches(keyword, _PLACEHOLDER)
    labelled = _labels(table) != ""
    identity = [text[key] for key in IDENTITY if key in text]
    unplaced = np.ones(len(text), bool)
    for column in identity:
        unplaced &= _matches(column, f"{_PLACEHOLDER}|{_TOTAL}\\b.*")
    figureless = np.isnan(np.column_stack(list(table.numbers.values()))).all(axis=1)

    after_a_gap = np.diff(text.index, prepend=text.index[0] - 1) > 1
    notice = keyword.str.contains(_COPYRIGHT, case=False).to_numpy(bool)
    wordless = ~keyword.str.contains(r"[^\s!-/:-@\[-`{-~]").to_numpy(bool)
    footer_like = notice | nameless | wordless | (unplaced & bool(identity))
    last = np.arange(len(text)) == len(text) - 1
    footers = figureless & (footer_like | (last & after_a_gap & (after_a_gap.sum() == 1)))

    totals = nameless & labelled & unplaced
    totals |= unplaced & _matches(keyword, f"{_TOTAL} ?:.*")
    # A keyword may be "total" too. Alone on its row, or with everything's clicks, it is not one.
    doubtful = unplaced & (nameless | _matches(keyword, f"{_TOTAL}(?: [-–] .*)?")) & ~totals
    clicks = np.nan_to_num(table.numbers["clicks"])
    sums = (clicks == clicks[~(totals | doubtful)].sum()) & (clicks > 0) & doubtful
    largest = (clicks[doubtful & ~nameless] > clicks[~(totals | doubtful)].max(initial=0)).any()
    trailing = np.flip(np.flip(totals | doubtful | footers).cumprod().astype(bool))
    totals |= sums | (doubtful & trailing & (sums.any() or bool(identity) or largest))
    totals |= nameless & labelled & trailing
    totals &= ~footers

    unnamed = nameless & ~totals & ~footers
    table.require("keyword", ~(unnamed & unplaced & (clicks > 0)), "is not a keyword")
    return Kinds(totals, footers, unnamed)


def check_totals(table: Table, kinds: Kinds) -> tuple[str, bool]:
    """What the file's totals say of its rows, and whether they agree.

    Later totals may add removed keywords and other networks, so one that agrees is enough.
    """
    if not kinds.totals.any():
        return "It has no row of totals to check against.", True
    keys = [key for key in _ROUNDING if key in table.numbers]
    figures = pd.DataFrame({key: table.numbers[key] for key in keys}, table.text.index)
    summed = figures[~kinds.totals].sum()
    rows = (~kinds.totals).sum()
    slack = pd.Series({key: _ROUNDING[key] * (2 + 3 * np.sqrt(rows)) for key in keys}) + 1e-9
    totals = figures[kinds.totals]
    # Segments repeat a total, and may come without their own sum.
    by_label = totals.groupby(_labels(table)[kinds.totals], sort=False)
    joined = by_label.sum(min_count=1).set_axis(by_label.head(1).index)
    gaps = pd.concat([totals, joined]) - summed
    agrees = ~(gaps.abs() > slack).any(axis=1) & gaps.notna().any(axis=1)
    if agrees.any():
        return f"The sums match the file's own total in row {agrees.idxmax()}.", True

    row = totals.index[0]
    differing = [key for key in keys if abs(totals.loc[row, key] - summed[key]) > slack[key]]
    if not differing:
        return "Its totals have no figures to check against.", True
    ours = " and ".join(f"{summed[key]:,.10g} in {key}" for key in differing)
    theirs = " and ".join(f"{totals.loc[row, key]:,.10g}" for key in differing)
    mismatch = f"rows add up to {ours}, but its total in row {row} has {theirs}"
    if (gaps < -slack).any(axis=1).all():
        raise InputError(
            f"{table.path}: its {mismatch}. Some rows may be counted twice; download it again, "
            "or delete the total if you have edited the rows"
        )
    return f"Its {mismatch}, so rows may be missing.", False


def _labels(table: Table) -> Array:
    """[row] what a row that may be a total is called, in whichever column."""
    labels = np.full(len(table.text), "", object)
    for key in table.text.columns.difference(list(table.numbers)):
        cells = table.text[key]
        calls = _matches(cells, f"{_TOTAL}(?: ?[:–-].*)?")
        labels[calls] = cells[calls]
    return labels


def _matches(cells: pd.Series, pattern: str) -> Array:
    return np.array(cells.str.fullmatch(f"(?:{pattern})", case=False), bool)
