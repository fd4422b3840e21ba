# Bayesian logistic regression of winning on the context and the log of the bid.
_target_: bidexp.bidder.bayes.BayesBidder
random_features: 112  # of the context: half Gaussian bumps, half tanh units
gain: 1.4  # the scale of their weights
drift: 1.0e-4  # the random walk of log prices, per auction; 0 also ignores jumps
interval: 100  # auctions between updates; the first ones come sooner
