# Optimism in the choice of ad alone, as DM, IPS and DR have it.
_target_: bidexp.exploration.double_ucb.DoubleUcb
c_opt: 1.0
c_opt_bid: 0.0
cap: 1.5
