# Steps are percent of the run. The value is the objective projected to the end of the run.
_target_: optuna.pruners.MedianPruner
n_startup_trials: 4
n_warmup_steps: 20
