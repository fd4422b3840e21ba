# Keywords: plays the arm of highest ratio index.
_target_: bidexp.exploration.index_policies.GreedyRatio
