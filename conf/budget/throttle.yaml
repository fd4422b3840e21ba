# Enters each auction with a probability that the spend rate steers.
defaults: [hard, _self_]
_target_: bidexp.budget.pacing.Throttle
interval: 100  # auctions between corrections
gain: 0.1  # change of its log per unit of relative overspend
early: 10.0  # the n-th correction is 1 + early / n times as strong
