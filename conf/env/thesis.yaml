# The first-price market of Park (2023).
_target_: bidexp.env.simulated.SimulatedMarket
context_dim: 5
feature_dim: 5
ads: 10
agents: 1  # inventories that take turns, sharing one learner
logit: bilinear  # xᵀMa/√context_dim; bilinear_unit divides by ‖x‖; or tanh_network
logit_scale: 1.0  # multiplies every logit
logit_offset: 0.0  # is then added to it
value: 1.0  # the median pay of a conversion
value_spread: 0.0  # standard deviation of the log of ads' values
rivals: 2
shading: 0.8  # a rival bids value × (shading × its best rate + noise)
noise: 0.1  # standard deviation of that noise
heavy_tails: false  # log-logistic bids instead, with `noise` as the scale of their log
shift: 1.0  # multiplies rivals' bids ...
shift_at: 0.5  # ... from this share of the run on
reserve: 0.0  # the least bid that can win
rule: first_price  # or second_price
reveal: none  # or price: every bidder is told the least winning bid
delay: 0.0  # the mean wait for a conversion, in auctions
drift: 0.0  # how many times in 10,000 auctions the true rates turn into wholly new ones
