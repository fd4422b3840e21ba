# The two count terms of Algorithm 1, without optimism.
_target_: bidexp.exploration.double_ucb.DoubleUcb
c_alc: 0.5  # bonus for ads seldom chosen in such a context
c_over: 1.0  # overbid where such auctions were seldom won
cap: 1.5  # no bid exceeds this × the ad's value
interval: 100  # auctions between refreshes of the win counts
