# Eight rivals in place of two.
defaults: [thesis, _self_]
rivals: 8
