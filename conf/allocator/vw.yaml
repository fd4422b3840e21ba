# Vowpal Wabbit's SquareCB over the ads. Needs the `vowpalwabbit` extra.
_target_: bidexp.allocator.vw.VwAllocator
loss: logistic  # or squared
gamma: 4.0  # its gamma_scale: higher is greedier
lr: 0.8
power_t: 0.5  # how fast the learning rate falls
interval: 20  # auctions between updates
