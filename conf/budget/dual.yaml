# Bids for the value v / (1 + λ), and raises λ while spending runs ahead of what is left.
defaults: [hard, _self_]
_target_: bidexp.budget.pacing.Dual
interval: 100  # auctions between corrections
gain: 0.015  # change of log(1 + λ) per unit of relative overspend
early: 10.0  # the n-th correction is 1 + early / n times as strong
