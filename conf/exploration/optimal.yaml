# Keywords: the exact optimum, for small instances.
_target_: bidexp.keywords.policies.optimal.Optimal
