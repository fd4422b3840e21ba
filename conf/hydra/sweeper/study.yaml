defaults:
  - _self_
  - sampler: tpe
  - pruner: none

_target_: bidexp.launchers.sweeper.StudySweeper
params: {}  # key: values, in Hydra's sweep syntax
grids: []  # several such mappings, each added to `params` and run as their union
n_trials: null  # a search's number of trials, for each problem; null runs the whole grid
batch: 4  # trials proposed together; raise it to keep more cores busy
study_name: null  # names the study, so that a later command can continue it
storage: ${oc.env:BIDEXP_STUDY_STORAGE,null}  # a database address; null is <store>/studies/
warm_start: null  # the name of a study whose finished trials start this search
objectives: null  # declared metrics, such as [regret,spend]; null is each env's own
suite: null  # the markets of a benchmark, as in experiment/benchmark.yaml
finalists: 3  # best trials to rerun with the `holdout` overrides
holdout:
  seed: 1002
  repeats: 20
