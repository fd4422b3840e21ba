# As the thesis's released code: 500 full-batch steps, and a grid of bids.
defaults: [win_rate, _self_]
log_slope: false
grid: 100
forgets: false
training:
  steps: 500
  batch: null
  lr: 0.001
  amsgrad: true
  averaging: 0.0
