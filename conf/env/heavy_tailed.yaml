# Rivals' bids are log-logistic, with a power-law tail of index 5.
defaults: [thesis, _self_]
heavy_tails: true
noise: 0.2
