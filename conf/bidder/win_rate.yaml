# Learns the win rate, and bids for the highest expected profit.
_target_: bidexp.bidder.win_rate.WinRateBidder
hidden: 15
log_slope: true  # learn the logarithm of the bid's weight
interval: 100  # auctions between updates
grid: null  # a number of bids to try; null solves for the best one
forgets: true  # under env.drift, train mostly on recent rows
training:  # as for the allocator
  steps: 3
  passes: false
  batch: 256
  lr: 0.1
  weight_decay: 0.0
  decay_rows: null
  amsgrad: false
  averaging: 0.8
