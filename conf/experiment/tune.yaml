# @package _global_
# Searches Double-UCB's coefficients and bid cap with TPE, then checks the best on fresh worlds.
hydra:
  sweeper:
    n_trials: 48
    params:
      exploration.c_alc: interval(0, 2)
      exploration.c_opt: interval(0, 2)
      exploration.c_over: interval(0, 2)
      exploration.cap: interval(0.5, 1.5)
