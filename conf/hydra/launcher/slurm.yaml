# One Slurm job array a sweep. Needs the `slurm` extra, and `store` on a shared disk.
defaults: [submitit_slurm, _self_]
cpus_per_task: 1
mem_gb: 2
timeout_min: 120
