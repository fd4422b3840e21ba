# @package _global_
defaults:
  - override /allocator: released
  - override /bidder: released
  - override /exploration: released
