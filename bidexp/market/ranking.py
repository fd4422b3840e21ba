"""Finds the highest bids among many seats, without a branch."""

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array

#: A float32 as a float64 ends in zeros, where the seat rides along through min and max.
_SEAT_BITS = 127
#: Auctions whose leaders stay in the fastest cache while every seat passes by.
_CHUNK = 512


@compiled
def highest_bids(bids: Array, count: int) -> tuple[Array, Array]:
    """Their seats and amounts, each [rank, auction], from float32 bids [seat, auction]."""
    seats, auctions = bids.shape
    leaders = np.empty((count, auctions), np.int8)
    amounts = np.empty((count, auctions))
    top = np.empty((count, _CHUNK))
    keys = np.empty(_CHUNK)
    bits = keys.view(np.int64)
    for start in range(0, auctions, _CHUNK):
        size = min(_CHUNK, auctions - start)
        top[:] = 0
        for seat in range(seats):
            row = bids[seat, start : start + size]
            for at in range(size):
                keys[at] = max(row[at], np.float32(1e-30))  # denormal numbers are slow
            for at in range(size):
                bits[at] |= _SEAT_BITS - seat
            for rank in range(count):
                best = top[rank]
                for at in range(size):
                    key = keys[at]
                    held = best[at]
                    best[at] = key if key > held else held
                    keys[at] = held if key > held else key
        for rank in range(count):
            found = top[rank].view(np.int64)
            for at in range(size):
                leaders[rank, start + at] = _SEAT_BITS - (found[at] & _SEAT_BITS)
                amounts[rank, start + at] = np.float32(top[rank, at])
    return leaders, amounts


@compiled
def charges(winner: Array, price: Array, visible: Array, seats: int) -> Array:
    """What each seat pays, [seat], from [slot, auction]."""
    cost = np.zeros(seats + 1)  # the last is for unsold slots
    for slot in range(len(winner)):
        for auction in range(winner.shape[1]):
            cost[winner[slot, auction]] += price[slot, auction] * visible[slot, auction]
    return cost[:-1]
