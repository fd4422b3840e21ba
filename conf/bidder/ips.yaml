# A Gaussian policy, trained on inverse propensity scores from each interval's data alone.
_target_: bidexp.bidder.off_policy.PolicyBidder
hidden: 16
spread: 0.1  # the first policy's standard deviation, as a share of the worth
interval: 2000  # auctions between updates; the first interval is the warm-up
entropy: 0.0  # weight of the policy's entropy; negative values narrow it
clip: 10.0  # the largest importance weight
win_network: null
training:  # as for the allocator
  steps: 100
  passes: false
  batch: 512
  lr: 0.001
  weight_decay: 0.0
  decay_rows: null
  amsgrad: false
  averaging: 0.0
