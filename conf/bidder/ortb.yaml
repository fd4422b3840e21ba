# Bids sqrt(c × rate / lam + c²) − c (Zhang, Yuan and Wang, 2014).
_target_: bidexp.bidder.fixed.OrtbBidder
c: 50.0  # the bid that wins half the time
lam: 5.0e-6  # the price of money, in conversions
