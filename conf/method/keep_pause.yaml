# @package _global_
defaults:
  - override /env: keywords
  - override /allocator: null
  - override /bidder: null
  - override /exploration: keep_pause
  - override /budget: hard
