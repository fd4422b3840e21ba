# AuctionNet: buys up to the price per rate that would have used the budget on an earlier day.
_target_: bidexp.bidder.autobidding.OnlineLpBidder
