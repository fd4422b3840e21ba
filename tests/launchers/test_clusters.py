"""Long runs: retries, schedulers, limits where the job runs, and dry runs."""

import pytest
from bidexp.launchers.study import Studies

import bidexp
from bidexp.cli import main
from bidexp.config.machine import memory_limit

pytestmark = pytest.mark.usefixtures("undrawn")

GRID = "method=shading steps=100 repeats=2 bidder.factor=0.5,0.7,0.9"


@pytest.mark.parametrize("search", ["", "hydra.sweeper.n_trials=3 hydra.sweeper.batch=1"])
def test_resume_retries_failed_jobs(run, monkeypatch, tmp_path, search):
    line = f"{GRID} {search} hydra.sweeper.finalists=1 hydra.sweeper.holdout.repeats=2"
    with monkeypatch.context() as patch, pytest.raises(bidexp.JobsFailed) as failure:
        patch.setenv("BROKEN", "0.9")
        run(line)
    folder = failure.value.results.folder
    resumed, whole = run(line, resume=folder), run(line)
    assert not resumed.failed and not list(folder.glob("jobs/*/traceback.txt"))
    best = [
        one.summary.query("verdict == 'best'")["bidder.factor"].tolist() for one in (resumed, whole)
    ]
    assert best[0] == best[1]
    (study,) = Studies(tmp_path, None).family(folder.name)
    assert sum(trial.value is not None for trial in study.trials) == 3


def test_a_job_that_the_scheduler_stops_has_not_failed(shell):
    line = f"{GRID} tracking=false -m"
    stopped = shell.run(
        f"{line} hydra/launcher=submitit_local hydra.launcher.timeout_min=5",
        *shell.mine,
        env={"TIMES_OUT": "0.7"},
        status=1,
    )
    (folder,) = shell.folders()
    assert "the scheduler stopped 1 of the jobs" in stopped.stderr and "resume=" in stopped.stderr
    assert [cell.outcome.status for cell in bidexp.load(folder).cells] == ["finished"] * 2
    shell.run(f"{line} hydra/launcher=basic resume={folder}", *shell.mine)
    assert len(bidexp.load(folder).finished) == 3


@pytest.fixture
def submitted(monkeypatch):
    """The size of each array that would go to Slurm. Its jobs run here instead."""
    sizes = []

    def launch(self, job_overrides, initial_job_idx):
        sizes.append(len(job_overrides))
        for overrides in job_overrides:
            self.task_function(
                self.hydra_context.config_loader.load_sweep_config(self.config, overrides)
            )
        return []

    launcher = "hydra_plugins.hydra_submitit_launcher.submitit_launcher.BaseSubmititLauncher"
    monkeypatch.setattr(f"{launcher}.launch", launch)
    return sizes


def test_a_large_grid_goes_to_slurm_in_several_arrays(submitted, shell, monkeypatch):
    monkeypatch.setattr("bidexp.launchers.dispatch._LONGEST_ARRAY", 2)
    words = [*GRID.split(), *shell.mine, f"store={shell.store}", "tracking=false", "-m"]
    assert main([*words, "hydra/launcher=slurm"]) == 0 and submitted == [2, 1]


@pytest.mark.parametrize(
    ("key", "fault"), [("device=cuda:7", "no cuda:7"), ("env.ads=100000000", "GB")]
)
def test_a_cluster_checks_the_device_and_memory_where_the_job_runs(
    submitted, shell, capsys, key, fault
):
    assert main([key, f"store={shell.store}", "tracking=false", "hydra/launcher=slurm", "-m"]) == 1
    assert submitted == [1] and fault in capsys.readouterr().err


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/slurm/job/step\n",
            {"slurm/job/memory.max": "2000000", "slurm/job/step/memory.max": "max"},
        ),
        (
            "5:cpu:/other\n4:memory:/slurm/job\n",
            {"memory/slurm/job/memory.limit_in_bytes": "2000000"},
        ),
    ],
)
def test_the_memory_limit_is_the_cgroups(tmp_path, membership, files):
    assert memory_limit(tmp_path) > 1e8
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n" * (not text.endswith("\n")))
    assert memory_limit(tmp_path) == 2e6


def test_a_dry_run_neither_builds_every_job_nor_waits_for_a_slow_one(shell, capsys, monkeypatch):
    monkeypatch.setattr("bidexp.launchers.estimate._DEADLINE", 0.5)
    monkeypatch.setenv("GATE", "0")  # its jobs never start
    line = "method=shading seed=range(100) env.ads=range(1,200) steps=3000000 dry_run=true -m"
    assert main([*line.split(), *shell.mine, f"store={shell.store}"]) == 0
    shown = capsys.readouterr().out
    assert "Jobs:  19,900" in shown and "Only 0 of 8 sample jobs" in shown
