# Keywords: plays the arm of highest Gittins index, discounted by 1 - cost / budget.
_target_: bidexp.keywords.policies.index.Gittins
horizons: 6.0  # the index looks ahead until the future weighs exp(-horizons)
