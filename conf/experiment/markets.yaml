# @package _global_
# How does the ranking of methods move with the price rule, revealed prices, delay and drift?
repeats: 10
hydra:
  sweeper:
    params:
      method: bayes,double_ucb,greedy,dm,dr
    grids:
      - env.rule: first_price,second_price
      - env.reveal: price
      - env.delay: 300
      - env.drift: 0.3
