# The logit is a random tanh network of context and ad, so no learner matches the truth.
defaults: [thesis, _self_]
logit: tanh_network
