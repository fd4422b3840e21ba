# Ads differ in what a conversion pays, ours and the rivals' alike.
defaults: [thesis, _self_]
value_spread: 0.5
