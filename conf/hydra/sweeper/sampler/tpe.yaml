_target_: optuna.samplers.TPESampler
seed: 0
n_startup_trials: 8
constant_liar: true  # keeps the trials of one batch apart
