# As the thesis's released code, at the setting that it ships with.
defaults: [double_ucb, _self_]
c_alc: 0.5
c_opt: 1.0
c_over: 2.0
c_opt_bid: 1.0  # the bid's own c_opt
plain_share: 0.1  # of bids are made without optimism or overbidding
keep_identity: false  # G_bid loses its initial I at the first refresh
