# The most conversions within a budget and a cost per conversion. AuctionNet's seat has its own.
defaults: [dual, _self_]
_target_: bidexp.budget.cpa.Cpa
target: null  # the most that a conversion may cost, over the whole run
gain: 0.03
