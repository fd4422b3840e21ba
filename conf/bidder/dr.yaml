# The same policy, trained on the doubly robust estimate.
defaults:
  - ips
  - _self_
entropy: -0.05
win_network:
  hidden: 15
  training:
    steps: 100
    passes: false
    batch: 256
    lr: 0.03
    weight_decay: 0.0
    decay_rows: null
    amsgrad: false
    averaging: 0.0
