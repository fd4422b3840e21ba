defaults:
  - _self_
  - env: thesis
  - allocator: ucb
  - bidder: win_rate
  - exploration: double_ucb
  - budget: none
  - method: double_ucb
  - override /hydra/launcher: local
  - override /hydra/sweeper: study
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

steps: 30000  # auctions per repeat
repeats: 5  # worlds per job
seed: 2  # fixes the worlds and all randomness; 2 draws the thesis's five
points: 60  # recorded steps per curve
device: cpu

store: outputs  # everything is written under this folder
resume: null  # a folder to finish
dry_run: false  # print the number of jobs, and estimates of their time and disk
tracking: true  # mirror the results to MLflow
report: true  # draw report.html and its figures; `python -m bidexp report FOLDER` does it later
trace: 0  # write trace.parquet, with a row for each auction of this many repeats

hydra:
  output_subdir: null
  run:
    dir: ""  # the result folder; by default a new one under `store`
  sweep:
    dir: ""  # the same, for a sweep
    subdir: .
  job:
    name: bidexp
