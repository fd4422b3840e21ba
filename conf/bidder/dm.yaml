# The direct method: a warm-up, then the win-rate network, refitted on each interval's data alone.
defaults: [win_rate, _self_]
_target_: bidexp.bidder.off_policy.DirectBidder
interval: 2000
training:
  steps: 100
  lr: 0.03
  averaging: 0.0
