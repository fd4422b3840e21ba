"""What a market with exact regret must know of the least winning bid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Protocol

import numpy as np

from bidexp.interfaces import Array


class Prices(Protocol):
    """Its distribution in each auction of a block. Arguments and results are [repeat, auction]."""

    #: The fields that are [repeat, auction, ...].
    per_auction: ClassVar[tuple[str, ...]]

    def best_bid(self, worth: Array) -> Array:
        """The bid of highest expected profit, or zero where none gains."""

    def profit(self, bid: Array, worth: Array) -> Array:
        """In expectation."""

    def spend(self, bid: Array) -> Array:
        """In expectation."""


def best_profit(prices: Prices, worth: Array) -> Array:
    return prices.profit(prices.best_bid(worth), worth)


def joined(blocks: Sequence[Prices]) -> Prices:
    """Consecutive blocks as one."""
    first: Any = blocks[0]
    fields = {name: [getattr(block, name) for block in blocks] for name in first.per_auction}
    whole: Prices = replace(first, **{k: np.concatenate(v, axis=1) for k, v in fields.items()})
    return whole


def part(prices: Any, span: tuple[slice, slice]) -> Prices:
    """Some repeats and auctions of a block."""
    fields = {name: getattr(prices, name)[span] for name in prices.per_auction}
    some: Prices = replace(prices, **fields)
    return some
