# Keywords: plays the arm of highest ratio index.
_target_: bidexp.keywords.policies.index.GreedyRatio
