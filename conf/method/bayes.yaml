# @package _global_
defaults:
  - override /allocator: bayes
  - override /bidder: bayes
  - override /exploration: information
