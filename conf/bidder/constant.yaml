# Bids the same in every auction.
_target_: bidexp.bidder.fixed.ConstantBidder
amount: 1.0
