"""The bidder that knows how rivals bid."""

from bidexp.interfaces import Auctions, Bidder, Choice, Quote


class OracleBidder(Bidder):
    needs = frozenset({"auctions", "truth", "best_bid"})

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        assert self.brief.truth is not None
        return Quote(self.brief.truth.best_bid(auctions, choice.worth))
