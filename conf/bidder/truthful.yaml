# Bids value × rate, times a constant.
_target_: bidexp.bidder.fixed.TruthfulBidder
shading: 1.0
