# @package _global_
# AuctionNet's bidders against budget=cpa, for two days in each of the 48 seats.
defaults:
  - override /env: auctionnet
  - override /method: truthful
repeats: 96
env:
  seat: all
hydra:
  sweeper:
    grids:
      - method: pid,abid,online_lp,truthful
      - method: truthful
        budget: cpa
