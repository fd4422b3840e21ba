# @package _global_
defaults:
  - override /env: keywords
  - override /allocator: null
  - override /bidder: null
  - override /exploration: cost_split
  - override /budget: hard
