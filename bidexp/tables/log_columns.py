"""Which of a log's columns is what, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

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
}
#: The prediction that goes with each outcome.
_PREDICTIONS = {"click": "pctr", "conversion": "pcvr"}
#: What a heading may say of a rate or a price, and what the figures are then divided by.
_PER_MILLE = r"‰|\bper ?(mille|thousand|1,?000)\b"
_RATE_UNITS = {r"%|\b(per ?cent(age)?|pct)\b": 100, _PER_MILLE: 1000, r"\bbps?\b": 10_000}
_PRICE_UNITS = {rf"\be?cpm\b|{_PER_MILLE}": 1000}


def named_columns(names: Mapping[str, str]) -> dict[str, Column]:
    return COLUMNS | {key: Column((name,), COLUMNS[key].kind) for key, name in names.items()}


def choose_columns(
    path: Path, headings: Sequence[str], names: Mapping[str, str]
) -> dict[str, Column]:
    """The outcome, and the prediction of that same outcome, where a log has several."""
    wanted = named_columns(names)
    present = set(map(plain, headings))
    outcomes = [name for name in OUTCOMES if name in present]
    if "click" not in names and len(outcomes) > 1:
        choices = " or ".join(f"env.names.click={name}" for name in outcomes)
        raise InputError(f"{path} has {' and '.join(outcomes)}; say which one pays, with {choices}")
    if "pctr" in names:
        return wanted
    outcome = plain(names.get("click", next(iter(outcomes), "")))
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
    units = {"pctr": _RATE_UNITS, "price": _PRICE_UNITS, "floor": _PRICE_UNITS}
    divisors = {k: _divisor(table.headings[k], units[k]) for k in units if k in table.headings}
    if divisors.get("floor", divisors["price"]) != divisors["price"]:
        pair = f"{table.headings['price']} and {table.headings['floor']}"
        raise InputError(f"{table.path}: only one of {pair} is said to be a CPM; say it of both")
    columns = dict(table.numbers)
    for key, divisor in divisors.items():
        if divisor != 1:
            # A cell with a percent sign of its own has been converted already.
            signed = table.text[key].astype("str").str.endswith("%").to_numpy(bool)
            columns[key] = np.where(signed, columns[key], columns[key] / divisor)
    return columns, divisors


def describe(table: Table, divisors: Mapping[str, int]) -> str:
    """How many rows were read, and which column was taken for what."""
    roles = {"click": "the outcome", "pctr": "the predicted rate"}
    taken = []
    for key, heading in table.headings.items():
        role = roles.get(key, f"the {key}" if key in COLUMNS else f"a {key.split()[0]}")
        scaled = f", divided by {divisors[key]:,}" if divisors.get(key, 1) != 1 else ""
        taken.append(f'"{heading}" as {role}{scaled}')
    return f"Read {len(table.text):,} rows of {table.path.name}: {'; '.join(taken)}."


def _divisor(heading: str, units: Mapping[str, int]) -> int:
    words = heading.casefold().replace("_", " ")
    return next((divisor for unit, divisor in units.items() if re.search(unit, words)), 1)
