import copy
import gc
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
from functools import cache
from itertools import count
from pathlib import Path

import pandas as pd
import psutil
import pytest

import bidexp
from bidexp.config.build import assemble
from bidexp.config.single import job_config
from bidexp.interfaces import Run
from bidexp.loop import Loop
from bidexp.simulate import simulate

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# Hydra makes garbage quickly, and with torch loaded each full collection takes a long time.
gc.set_threshold(50_000, 20, 100)
for variable in (
    "MLFLOW_TRACKING_URI",
    "MLFLOW_EXPERIMENT_NAME",
    "BIDEXP_STUDY_STORAGE",
    "RAY_ADDRESS",
):
    os.environ.pop(variable, None)

ROOT = Path(__file__).parent.parent
_FOLDERS = count()


@pytest.fixture(scope="session")
def config():
    """A job's config from overrides such as "method=greedy steps=500"."""

    composed = cache(lambda line: job_config(line.split()))
    return lambda line="", **more: copy.deepcopy(composed(line)).with_values(**more)


@pytest.fixture(scope="session")
def started(config):
    """A loop and its learners, ready for their first auction."""

    def start(line="", **more):
        job = assemble(config(line, **more))
        run = Run(job.size.horizon, job.size.seed, range(job.size.repeats))
        return Loop(job.env, job.learners, run), *job.learners

    return start


@pytest.fixture(scope="session")
def curves(config):
    return lambda line="", **more: pd.DataFrame(simulate(config(line, **more)).columns)


@pytest.fixture
def run(tmp_path):
    """`bidexp.run` in this process, with the user's own classes of tests/mine."""

    def run(line, *more, **keys):
        keys = {"store": tmp_path, "tracking": False, "config_dir": ROOT / "tests" / "mine"} | keys
        return bidexp.run(*line.split(), *more, "hydra/launcher=basic", progress=False, **keys)

    return run


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is half of a small run, and most tests look at no figure."""
    monkeypatch.setattr("bidexp.report.figures.figures", lambda results: [])


@pytest.fixture
def own(tmp_path):
    """Writes a class into a config folder, as the option `mine` of its group."""
    folder = tmp_path / f"own_{next(_FOLDERS)}"

    def write(group, source, settings="", option="mine"):
        module = f"{folder.name}_{group}_{option}"
        (folder / group).mkdir(parents=True, exist_ok=True)
        header = "import numpy as np\nfrom dataclasses import replace\nimport bidexp\n"
        (folder / f"{module}.py").write_text(header + textwrap.dedent(source))
        (folder / group / f"{option}.yaml").write_text(f"{settings}\n_target_: {module}.Mine")
        return folder

    return write


@pytest.fixture(scope="session")
def totals(curves):
    def last(line="", **more):
        frame = curves(line, **more)
        return frame[frame.step == frame.step.max()].reset_index(drop=True)

    return last


@pytest.fixture(scope="session")
def shared_data():
    def find(name):
        path = ROOT.parent / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"{name} is outside data, and is not beside this checkout")
        return path

    return find


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    return find


class Shell:
    """Runs `python -m bidexp` as a user would, in a scratch folder with the user's own classes."""

    def __init__(self, home):
        self.home, self.store = home, home / "outputs"
        self.mine = ["--config-dir", str(ROOT / "tests" / "mine")]

    def start(self, line, *more, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "bidexp", *line.split(), *more],
            cwd=self.home,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A suite started in the background would pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )

    def run(self, line, *more, status=0, **options):
        process = self.start(line, *more, **options)
        out, err = process.communicate(timeout=240)
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def folders(self):
        manifests = self.store.glob("*/manifest.json")
        return sorted(path.parent for path in manifests)

    def mlflow_runs(self, uri=None):
        from mlflow import MlflowClient

        client = MlflowClient(uri or f"sqlite:///{self.store / 'mlflow.db'}")
        return client, client.search_runs([client.get_experiment_by_name("bidexp").experiment_id])

    @staticmethod
    def wait_for(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.05)

    def wait_until_gone(self, processes):
        def gone(process):
            try:
                return process.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        self.wait_for(lambda: all(map(gone, processes)), 60)


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(scope="module")
def module_shell(tmp_path_factory):
    return Shell(tmp_path_factory.mktemp("home"))
