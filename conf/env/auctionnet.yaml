# @package _global_
# One seat of AuctionNet's market (Su et al., 2024): three slots, 48 seats, budgets and targets.
steps: 500000  # auctions in a day; budgets scale with it
env:
  _target_: bidexp.env.auctionnet.AuctionNet
  seat: 0  # the learner's, from 0 to 47; or all, in which day k has seat k mod 48
  rivals: mixed  # or pid, or the multiple of target × rate that they all bid
