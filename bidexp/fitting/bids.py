"""What a log shows of each auction's price."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bidexp.interfaces import Array
from bidexp.tables.auction_log import Log

#: Prices are known in every auction, in those that were won, or in none.
Known = Literal["all", "won", "none"]


@dataclass(frozen=True)
class PriceEvidence:
    """Each array is [row]."""

    known: Known
    price: Array  # NaN where it is unknown, or not used
    bid: Array  # infinite in a full log
    won: Array

    @classmethod
    def of(cls, log: Log) -> "PriceEvidence":
        missing = np.isnan(log.price) | log.paid_own_bids
        if not missing.any():
            everywhere = np.ones(len(missing), bool)
            return cls("all", log.price, np.full(len(missing), np.inf), everywhere)
        assert log.bid is not None and log.won is not None
        # Prices that only some winners or losers were told would be a biased sample.
        if missing[log.won].any():
            return cls("none", np.full(len(missing), np.nan), log.bid, log.won)
        return cls("won", np.where(log.won, log.price, np.nan), log.bid, log.won)
