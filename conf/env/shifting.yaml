# Halfway through, rivals lower their bids by 30%.
defaults: [thesis, _self_]
shift: 0.7
