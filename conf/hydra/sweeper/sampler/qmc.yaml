_target_: optuna.samplers.QMCSampler
seed: 0
scramble: true
warn_independent_sampling: false
