# Conversions at about 1% over all ads, with values and rivals' noise to match.
defaults: [thesis, _self_]
logit_scale: 0.5
logit_offset: -5.2
value: 30.0
noise: 0.0033
