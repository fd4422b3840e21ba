# The same network with one head, so without uncertainty.
defaults: [ucb, _self_]
heads: 1
