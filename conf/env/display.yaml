# Display ads: a few conversions in ten thousand, and heavy-tailed prices far below the value.
defaults: [heavy_tailed, _self_]
logit_scale: 0.3
logit_offset: -7.9
value: 3.0
shading: 0.4
noise: 0.4
