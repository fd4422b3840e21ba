# Algorithm 1 of Park (2023). A list of values is a pool from which each agent draws.
_target_: bidexp.exploration.double_ucb.DoubleUcb
c_alc: 0.5  # bonus for ads seldom chosen in such a context
c_opt: 0.5  # standard deviations added to the rate, for the choice and for the bid
c_over: 1.0  # overbid where such auctions were seldom won
cap: 1.5  # no bid exceeds this × the ad's value
interval: 100  # auctions between refreshes of the win counts
