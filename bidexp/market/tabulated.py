"""Prices whose distribution is a table, with the exact best bid against it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array
from bidexp.models.rivals import TOKEN_BID


@dataclass(frozen=True)
class PriceTables:
    """Each is [table, 1 + price]: what a bid that beats so many of the `grid`'s prices gets."""

    grid: Array  # [price] ascending
    wins: Array  # the chance of winning
    worth: Array  # the share of the auction's expected worth, which may differ from that chance
    paid: Array  # the expected second price

    @classmethod
    def of(cls, grid: Array, cdf: Array, lift: Array) -> "PriceTables":
        """From the chance of beating each price and the rate's factor there, [table, price]."""
        mass = np.diff(cdf, prepend=0)
        parts = mass, mass * lift, mass * grid
        return cls(grid, *(np.pad(part.cumsum(axis=1), ((0, 0), (1, 0))) for part in parts))

    def beaten(self, bid: Array) -> Array:
        """How many of the grid's prices each bid beats. It wins ties."""
        return np.searchsorted(self.grid, bid, side="right")


@dataclass(frozen=True)
class TabulatedPrices:
    """The price is the higher of the floor and a draw from the auction's table."""

    tables: PriceTables
    first_price: bool
    table: Array  # [repeat, auction]
    floor: Array  # [repeat, auction]

    per_auction: ClassVar[tuple[str, ...]] = ("table", "floor")

    def places(self, uniforms: Array) -> Array:
        """Each drawn price's place in the grid, or the grid's length for one beyond it."""
        return _places(self.tables.wins, self.table, uniforms)

    def profit(self, bid: Array, worth: Array) -> Array:
        share = self.tables.worth[self.table, self._beaten(bid)]
        return np.asarray(worth * share - self.spend(bid))

    def spend(self, bid: Array) -> Array:
        tables = self.tables
        beaten = self._beaten(bid)
        if self.first_price:
            return np.asarray(bid * tables.wins[self.table, beaten])
        lifted = np.minimum(tables.beaten(self.floor), beaten)
        above_floor = tables.paid[self.table, beaten] - tables.paid[self.table, lifted]
        return np.asarray(above_floor + self.floor * tables.wins[self.table, lifted])

    def best_bid(self, worth: Array) -> Array:
        tables = self.tables
        columns = tables.grid, tables.wins, tables.worth, tables.paid
        return _best_bids(worth, self.table, self.floor, self.first_price, *columns)

    def _beaten(self, bid: Array) -> Array:
        return np.asarray(self.tables.beaten(bid) * ((bid > 0) & (bid >= self.floor)))


@compiled
def _places(wins: Array, table: Array, uniforms: Array) -> Array:
    places = np.empty(table.shape, np.int64)
    for r, t in np.ndindex(table.shape):
        places[r, t] = np.searchsorted(wins[table[r, t], 1:], uniforms[r, t], side="right")
    return places


@compiled
def _best_bids(
    worths: Array,
    table: Array,
    floors: Array,
    first_price: bool,
    grid: Array,
    wins: Array,
    shares: Array,
    paid: Array,
) -> Array:
    """Tries the floor, and every price above it."""
    best = np.zeros(worths.shape)
    for r, t in np.ndindex(worths.shape):
        row = table[r, t]
        floor = floors[r, t]
        worth = worths[r, t]
        lifted = int(np.searchsorted(grid, floor, side="right"))
        surcharge = floor * wins[row, lifted] - paid[row, lifted]
        most = 0.0
        for beaten in range(max(lifted, 1), len(grid) + 1):
            bid = max(grid[beaten - 1], floor, TOKEN_BID * worth)
            spend = bid * wins[row, beaten] if first_price else paid[row, beaten] + surcharge
            if spend > worth:
                break
            profit = worth * shares[row, beaten] - spend
            if profit > most:
                most = profit
                best[r, t] = bid
    return best
