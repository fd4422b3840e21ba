"""Launchers, a tracking server and a database: real ones, on loopback."""

import getpass
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from bidexp.launchers.study import Studies

BIN = Path(sys.executable).parent
PASSWORD = "s3cret-Xq7"


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server(shell, command, port, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **quiet, **options)

    def kill():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    try:
        shell.wait_for(lambda: listening(port) or process.poll() is not None)
        assert process.poll() is None
        yield kill
    finally:
        kill()


def assert_no_password(shell, *outputs):
    assert all(PASSWORD not in output.stdout + output.stderr for output in outputs)
    files = (path for path in shell.store.rglob("*") if path.is_file())
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []


def test_every_launcher_gives_the_same_results(shell, free_port):
    line = "steps=400 repeats=2 points=2 bidder=win_rate,shading tracking=false -m"
    shell.run(line, *shell.mine)
    shell.run(f"{line} hydra/launcher=submitit_local", *shell.mine)
    port, loopback = free_port(), {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    loopback |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}
    head = [BIN / "ray", "start", "--head", "--block", f"--port={port}", "--num-cpus=2"]
    head += ["--node-ip-address=127.0.0.1", "--include-dashboard=false", "--disable-usage-stats"]
    # Ray's sockets need a shorter path than pytest's.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        head += [f"--temp-dir={scratch}", "--object-store-memory=100000000"]
        with server(shell, head, port, env=os.environ | loopback):
            shell.wait_for(lambda: list(Path(scratch).glob("session_*/sockets/raylet")))
            address = {"RAY_ADDRESS": f"127.0.0.1:{port}"}
            shell.run(f"{line} hydra/launcher=ray", *shell.mine, env=address | loopback)
    results = [(folder / "results.csv").read_bytes() for folder in shell.folders()]
    assert len(results) == 3 and len(set(results)) == 1
    assert list(shell.home.iterdir()) == [shell.store]


def test_a_tracking_server_that_is_down_or_dies_costs_no_result(shell, free_port):
    port = free_port()
    env = {"MLFLOW_TRACKING_URI": f"http://ann:{PASSWORD}@127.0.0.1:{port}"}
    down = shell.run("method=oracle steps=100", env=env)
    (folder,) = shell.folders()
    assert f"-m bidexp upload {folder}" in down.stdout and (folder / "results.csv").exists()

    command = [BIN / "mlflow", "server", "--port", port, "--workers", 1]
    jobless = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with server(shell, command, port, cwd=shell.home, env=jobless) as kill:
        uploads = [shell.run(f"upload {folder}", env=env) for _ in "ab"]
        _, runs = shell.mlflow_runs(env["MLFLOW_TRACKING_URI"])
        assert [run.info.status for run in runs] == ["FINISHED"] * 2
        assert PASSWORD not in str(runs)

        gate = shell.home / "gate" / "a" / "jobs" / "0" / "outcome.json"
        gate.parent.mkdir(parents=True)
        gate.touch()
        env |= {"GATE": "1", "GATE_STORE": str(shell.home / "gate")}
        process = shell.start("method=shading steps=100", *shell.mine, env=env)
        shell.wait_for(lambda: list(shell.store.glob("*shading/jobs/*/mlflow.json")))
        kill()
        gate.unlink()
        assert "not updated" in process.communicate(timeout=60)[0] and process.returncode == 0
    assert (shell.folders()[1] / "results.csv").exists()
    assert_no_password(shell, down, *uploads)


@pytest.fixture
def postgres(shell, free_port):
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found[-1]).parent, free_port()
    # PostgreSQL refuses to run as root.
    owner = {"user": "postgres"} if getpass.getuser() == "root" else {}
    with tempfile.TemporaryDirectory() as home:
        Path(home, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(home, **owner)
        create = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "ann",
            "-A",
            "scram-sha-256",
            "--no-sync",
        ]
        subprocess.run([*create, "--pwfile=password"], cwd=home, check=True, **owner)
        start = [
            programs / "postgres",
            "-D",
            "data",
            "-p",
            port,
            "-h",
            "127.0.0.1",
            "-k",
            home,
            "-F",
        ]
        with server(shell, start, port, cwd=home, **owner):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            shell.wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql+psycopg://ann:{PASSWORD}@127.0.0.1:{port}/postgres"


def test_a_study_lives_in_postgresql(shell, postgres):
    line = "method=shading steps=100 bidder.factor=interval(0,1) tracking=false -m"
    line += " hydra.sweeper.study_name=shared hydra.sweeper.finalists=0"
    typed = f"hydra.sweeper.storage={postgres}"
    first = shell.run(
        f"{line} hydra.sweeper.n_trials=2 hydra/launcher=submitit_local", typed, *shell.mine
    )
    env = {"BIDEXP_STUDY_STORAGE": postgres}
    more = shell.run(f"{line} hydra.sweeper.n_trials=5", *shell.mine, env=env)
    assert len(Studies(shell.store, postgres).family("shared")[0].trials) == 5
    wrong = shell.run(f"{line} hydra.sweeper.n_trials=6", f"{typed}x", *shell.mine, status=2)
    assert "hydra.sweeper.storage: cannot connect" in wrong.stderr
    assert_no_password(shell, first, more, wrong)
