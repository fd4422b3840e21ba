# Every core of this machine, one thread a job.
defaults: [joblib, _self_]
inner_max_num_threads: 1
batch_size: "1"
