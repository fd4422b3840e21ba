# A Slurm job array for each 1,000 jobs. Needs the `slurm` extra, and `store` on a shared disk.
defaults: [submitit_slurm, _self_]
cpus_per_task: 1
mem_gb: 2
timeout_min: 120
max_num_timeout: 1  # a job that is stopped near its time limit is queued this often again
