# Bids scale × rate.
_target_: bidexp.bidder.fixed.LinearBidder
scale: 1.0
