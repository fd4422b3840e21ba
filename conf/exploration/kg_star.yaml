# Keywords: plays the arm whose best run of plays gains most per cost.
_target_: bidexp.keywords.policies.kg_star.KgStar
dense: 32  # every run up to this length is tried
growth: 1.25  # longer runs grow by this factor
