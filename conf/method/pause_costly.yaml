# @package _global_
defaults:
  - override /env: keywords
  - override /allocator: null
  - override /bidder: null
  - override /exploration: pause_costly
  - override /budget: hard
