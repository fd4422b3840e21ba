# A step is a number of finished repeats, and its value the objective's mean over them.
_target_: optuna.pruners.MedianPruner
n_startup_trials: 4
n_warmup_steps: 0
