# @package _global_
# Searches Double-UCB's coefficients with TPE, then checks the best on fresh worlds.
hydra:
  sweeper:
    n_trials: 40
    finalists: 4
    params:
      exploration.c_alc: tag(log, interval(0.05, 2))
      exploration.c_opt: interval(0, 2)
      exploration.c_over: tag(log, interval(0.2, 2))
