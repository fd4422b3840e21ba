"""Allocators that are told the rates, and learn nothing."""

import numpy as np

from bidexp.interfaces import Allocator, Auctions, Estimate


class OracleAllocator(Allocator):
    needs = frozenset({"auctions", "truth"})

    def estimate(self, auctions: Auctions) -> Estimate:
        assert self.brief.truth is not None
        rates = self.brief.truth.rates(auctions)
        return Estimate(rates, np.zeros(rates.shape))
