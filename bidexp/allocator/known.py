"""Allocators that are told the rates, and learn nothing."""

import numpy as np

from bidexp.interfaces import Allocator, Auctions, Estimate


class OracleAllocator(Allocator):
    needs = frozenset({"auctions", "truth"})
    waits = False

    def estimate(self, auctions: Auctions) -> Estimate:
        assert self.brief.truth is not None
        rates = self.brief.truth.rates(auctions)
        return Estimate(rates, np.broadcast_to(0.0, rates.shape))


class GivenAllocator(Allocator):
    """Takes a log's predicted rate as it stands."""

    needs = frozenset({"auctions", "given_rate"})

    def estimate(self, auctions: Auctions) -> Estimate:
        assert auctions.given_rate is not None
        rates = auctions.given_rate[..., None]
        return Estimate(rates, np.broadcast_to(0.0, rates.shape))
