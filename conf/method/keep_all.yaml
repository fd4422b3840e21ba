# @package _global_
defaults:
  - override /env: keywords
  - override /allocator: null
  - override /bidder: null
  - override /exploration: keep_all
  - override /budget: hard
