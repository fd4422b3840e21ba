# Caps only what is paid above the bid without exploration, and then stops exploring.
defaults: [hard, _self_]
_target_: bidexp.budget.exploration.ExplorationBudget
