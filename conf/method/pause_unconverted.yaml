# @package _global_
defaults:
  - override /env: keywords
  - override /allocator: null
  - override /bidder: null
  - override /exploration: pause_unconverted
  - override /budget: hard
