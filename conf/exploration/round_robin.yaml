# Keywords: an even split, as in an A/B test.
_target_: bidexp.keywords.policies.index.RoundRobin
