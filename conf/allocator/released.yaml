# As the thesis's released code: 50 passes over all wins, and heads that stay random.
defaults: [ucb, _self_]
train_heads: false
forgets: false
training:
  steps: 50
  passes: true
  batch: 512
  lr: 0.001
  weight_decay: 1.0e-6
  decay_rows: null
  amsgrad: true
  averaging: 0.0
