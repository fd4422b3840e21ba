"""An advertiser's keywords, with all that the methods assume about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bidexp.interfaces import Array, InputError
from bidexp.keywords.prior import Prior

if TYPE_CHECKING:
    import pandas as pd

#: An account with less than this cannot say what its keywords' rates are like.
_LEAST_CLICKS, _LEAST_CONVERSIONS = 30, 2
_MOST_NAMED = 5


@dataclass(frozen=True)
class Account:
    """Each array is [keyword]."""

    clicks: Array
    conversions: Array  # at most the clicks
    costs: Array  # of a click
    values: Array | None  # of a conversion
    open: Array  # whether clicks may be bought on it
    prior: Prior

    @cached_property
    def hits(self) -> Array:
        """The posterior is Beta(hits, misses)."""
        return np.asarray(self.conversions + self.prior.rate * self.prior.clicks)

    @cached_property
    def misses(self) -> Array:
        return np.asarray(self.clicks + self.prior.clicks - self.hits)

    @cached_property
    def rates(self) -> Array:
        return np.asarray(self.hits / (self.hits + self.misses))

    @property
    def scant(self) -> bool:
        """Whether its prior was fitted to next to nothing."""
        few = self.clicks.sum() < _LEAST_CLICKS or self.conversions.sum() < _LEAST_CONVERSIONS
        return bool(few and len(self.prior.chances) > 1)

    def profits(self, rates: Array) -> Array:
        """Of one click, at these `rates` [..., keyword]."""
        assert self.values is not None
        return np.asarray(self.values * rates - self.costs)


@dataclass(frozen=True)
class Assumed:
    """A column with its gaps filled, and a sentence for each assumption."""

    figures: Any
    notes: list[str]


def costs_of(keywords: "pd.DataFrame", default: float | None) -> Assumed:
    costs = keywords["cost_per_click"]
    unknown = costs.isna()
    if not unknown.any():
        return Assumed(costs.to_numpy(), [])
    if default is None and unknown.all():
        raise InputError("env.default_cost: the file gives no cost of a click, so set this")
    cost = default or float(costs.median())
    source = "env.default_cost" if default else "the median of the others"
    note = f"Keywords with no cost yet ({unknown.sum():,}) take {cost:.4g} a click, {source}."
    return Assumed(costs.fillna(cost).to_numpy(), [note])


def value_kind(
    keywords: "pd.DataFrame", value: float | None, margin: float | None
) -> Literal["profit", "revenue"] | None:
    """What is known of a conversion's worth."""
    if margin is not None and not {"value", "revenue"} & set(keywords):
        raise InputError(
            "env.margin: the file has no revenue to take a share of; "
            "give the profit on a conversion in env.value alone"
        )
    if "value" in keywords or value is not None or margin is not None:
        return "profit"
    return "revenue" if "revenue" in keywords else None


def values_of(keywords: "pd.DataFrame", value: float | None, margin: float | None) -> Assumed:
    """Of one conversion. `value` serves wherever the file has no profit."""
    if value_kind(keywords, value, margin) is None:
        return Assumed(None, [])
    column = "value" if "value" in keywords else "revenue"
    if column not in keywords or (column == "revenue" and margin is None and value is not None):
        unused = " The file's revenue is not used, since env.margin is not set."
        note = f"A conversion earns {value:.6g}, from env.value." + unused * (column in keywords)
        return Assumed(np.full(len(keywords), value), [note])
    values = keywords[column] * (margin or 1)
    notes = [] if margin is None else [f"Profit is {margin:.4g} of the revenue, from env.margin."]
    if (unknown := values.isna()).any():
        filler = value or float(values.median())
        source = "env.value" if value else "the others' median"
        notes.append(f"Keywords with no value yet ({unknown.sum():,}) take {filler:.4g}, {source}.")
        values = values.fillna(filler)
    return Assumed(values.to_numpy(), notes)


def open_keywords(keywords: "pd.DataFrame") -> Assumed:
    """Stopped keywords count towards the prior, and get no clicks."""
    status = keywords["status"]
    enabled = (status == "enabled").to_numpy()
    if enabled.all():
        return Assumed(enabled, [])
    counts = ", ".join(f"{n:,} {name}" for name, n in status[~enabled].value_counts().items())
    if enabled.any():
        return Assumed(enabled, [f"Stopped keywords ({counts}) only inform the prior."])
    if (status == "removed").all():
        raise InputError("env.path: every keyword in the file is removed")
    note = f"No keyword is running ({counts}). This is advice for restarting them."
    return Assumed((status != "removed").to_numpy(), [note])


def excess_conversions(keywords: "pd.DataFrame") -> Iterator[str]:
    over = keywords.loc[keywords["conversions"] > keywords["clicks"], "keyword"].tolist()
    if over:
        names = ", ".join(over[:_MOST_NAMED])
        more = f" and {len(over) - _MOST_NAMED:,} more" * (len(over) > _MOST_NAMED)
        yield f"Conversions exceed clicks for {names}{more}. The model counts one a click at most."
