# AuctionNet: multiplies the rate by a factor that rises or falls with the pace of spending.
_target_: bidexp.bidder.autobidding.PidBidder
