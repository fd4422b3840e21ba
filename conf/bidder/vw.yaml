# Vowpal Wabbit's SquareCB over shares of the worth. Needs the `vowpalwabbit` extra.
_target_: bidexp.bidder.vw.VwBidder
shadings: [0.4, 0.55, 0.7, 0.8, 0.87, 0.94, 1.0, 1.2]
gamma: 300.0  # as for the allocator
lr: 0.04
power_t: 0.5
interval: 20
