# AuctionNet: bids target × rate² ÷ the tick's mean rate.
_target_: bidexp.bidder.autobidding.AbidBidder
