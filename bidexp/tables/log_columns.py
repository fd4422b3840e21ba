"""Which of a log's columns is what, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from bidexp.interfaces import Array, InputError
from bidexp.tables.columns import Column, plain
from bidexp.tables.reader import Table

OUTCOMES = ("click", "conversion", "outcome")
COLUMNS = {
    "click": Column(OUTCOMES, "whole"),
    "price": Column(("price", "payprice")),
    "pctr": Column(("pctr", "pcvr"), required=False),
    "floor": Column(("floor", "slotprice", "floor price"), required=False),
    "value": Column(("value",), required=False),
    "bid": Column(("bid", "bidprice"), required=False),
    "won": Column(("won", "win"), "whole", required=False),
    "time": Column(("timestamp", "datetime", "date", "time", "day"), "time", required=False),
}
_NONE = Column(())
#: The prediction that goes with each outcome.
_PREDICTIONS = {"click": "pctr", "conversion": "pcvr"}
#: What a heading may say of a rate or a price, and what the figures are then divided by.
_PER_MILLE = r"‰|\bper ?(mille|thousand|1,?000)\b"
_RATE_UNITS = {r"%|\b(per ?cent(age)?|pct)\b": 100, _PER_MILLE: 1000, r"\bbps?\b": 10_000}
_PRICE_UNITS = {rf"\be?cpm\b|{_PER_MILLE}": 1000}
#: So many unused columns are named.
_MOST_UNUSED = 12

#: A column's heading, or False to leave it unread.
Names = Mapping[str, str | Literal[False]]


def named_columns(names: Names) -> dict[str, Column]:
    named = {key: Column((name,), COLUMNS[key].kind) for key, name in names.items() if name}
    usual = {key: column for key, column in COLUMNS.items() if column.required or key not in names}
    return {key: (usual | named)[key] for key in COLUMNS if key in usual | named}


def choose_columns(path: Path, headings: Sequence[str], names: Names) -> dict[str, Column]:
    """The outcome, and the prediction of that same outcome, where a log has several."""
    wanted = named_columns(names)
    present = set(map(plain, headings))
    taken = {plain(name) for name in names.values() if name}
    for key in wanted.keys() - names.keys():
        # A heading that the user has given one part plays no other by its name.
        free = tuple(name for name in wanted[key].names if plain(name) not in taken)
        if not wanted[key].required:
            wanted[key] = replace(wanted[key], names=free)
    own_bids = all(present & set(map(plain, wanted.get(k, _NONE).names)) for k in ("bid", "won"))
    if own_bids and "price" not in names:
        wanted["price"] = replace(wanted["price"], required=False)
    outcomes = [name for name in OUTCOMES if name in present]
    if "click" not in names and len(outcomes) > 1:
        choices = " or ".join(f"env.names.click={name}" for name in outcomes)
        raise InputError(f"{path} has {' and '.join(outcomes)}; say which one pays, with {choices}")
    if "pctr" in names:
        return wanted
    outcome = plain(names.get("click") or next(iter(outcomes), ""))
    predictions = [name for name in _PREDICTIONS.values() if name in present]
    own = _PREDICTIONS.get(outcome)
    if own in predictions:
        wanted["pctr"] = Column((own,))
    elif len(predictions) > 1:
        raise InputError(
            f"{path} has pctr and pcvr; say which predicts {outcome}, with env.names.pctr"
        )
    elif any(_PREDICTIONS.get(other) in predictions for other in outcomes if other != outcome):
        del wanted["pctr"]  # it predicts the log's other outcome
    return wanted


def in_plain_units(table: Table) -> tuple[dict[str, Array], dict[str, int]]:
    """Rates as shares and prices per auction, and what each column was divided by."""
    money = [key for key in ("price", "floor", "bid") if key in table.headings]
    units = {"pctr": _RATE_UNITS} | dict.fromkeys(money, _PRICE_UNITS)
    divisors = {k: _divisor(table.headings[k], units[k]) for k in units if k in table.headings}
    for key in money:
        if divisors[key] != divisors[money[0]]:
            pair = f"{table.headings[money[0]]} and {table.headings[key]}"
            fault = f"only one of {pair} is said to be a CPM; say it of both"
            raise InputError(f"{table.path}: {fault}")
    columns = dict(table.numbers)
    for key, divisor in divisors.items():
        if divisor != 1:
            # A cell with a percent sign of its own has been converted already.
            signed = table.text[key].astype("str").str.endswith("%").to_numpy(bool)
            columns[key] = np.where(signed, columns[key], columns[key] / divisor)
    return columns, divisors


def describe(table: Table, divisors: Mapping[str, int]) -> str:
    """How many rows were read, and which column was taken for what."""
    roles = {
        "click": "the outcome",
        "pctr": "the predicted rate",
        "value": "what a conversion pays",
        "bid": "its owner's bid",
        "won": "whether that won",
    }
    taken = []
    for key, heading in table.headings.items():
        role = roles.get(key, f"the {key}" if key in COLUMNS else f"a {key.split()[0]}")
        scaled = f", divided by {divisors[key]:,}" if divisors.get(key, 1) != 1 else ""
        taken.append(f'"{heading}" as {role}{scaled}')
    said = f"Read {len(table.text):,} rows of {table.path.name}: {'; '.join(taken)}."
    unused = [f'"{one}"' for one in table.unused]
    if len(unused) > _MOST_UNUSED:
        unused[_MOST_UNUSED:] = [f"{len(unused) - _MOST_UNUSED:,} more"]
    return f"{said} Not used: {', '.join(unused)}." if unused else said


def _divisor(heading: str, units: Mapping[str, int]) -> int:
    words = heading.casefold().replace("_", " ")
    return next((divisor for unit, divisor in units.items() if re.search(unit, words)), 1)
