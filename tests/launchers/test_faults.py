"""Crashes and outages, with real processes."""

import errno
import os
import shutil
import signal
import subprocess

import pandas as pd
import psutil
import pytest

from bidexp.cli import main
from bidexp.store.folder import Folder
from bidexp.store.provenance import without_secrets

SWEEP = "method=shading steps=300 repeats=2 points=3 bidder.factor=0.5,0.6,0.7,0.8,0.9,1.0 -m"


@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_a_broken_sweep_resumes_to_the_same_results(shell, how):
    process = shell.start(SWEEP, *shell.mine, env={"GATE": "2", "GATE_STORE": str(shell.store)})
    shell.wait_for(lambda: len(list(shell.store.glob("*/jobs/*/mlflow.json"))) >= 4)
    children = psutil.Process(process.pid).children(recursive=True)
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
        error = process.communicate(timeout=120)[1]
        assert process.returncode == 130 and "resume=" in error and "Traceback" not in error
    else:
        process.kill()
        process.wait()
    shell.wait_until_gone(children)
    (folder,) = shell.folders()
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("jobs/*/outcome.json")}
    assert 2 <= len(kept) < 6
    assert {run.info.status for run in shell.mlflow_runs()[1]} == {"FINISHED", "KILLED"}

    shell.run(f"{SWEEP} resume={folder}", *shell.mine)
    assert all(path.stat().st_mtime_ns == then for path, then in kept.items())
    assert [run.info.status for run in shell.mlflow_runs()[1]] == ["FINISHED"] * 7
    assert main([*SWEEP.split(), *shell.mine, *in_process(shell)]) == 0
    broken, whole = shell.folders()
    assert (broken / "results.csv").read_bytes() == (whole / "results.csv").read_bytes()


def in_process(shell):
    return [f"store={shell.store}", "tracking=false", "hydra/launcher=basic"]


def test_resume_refuses_a_changed_config_or_class(shell, capsys):
    mine = shutil.copytree(shell.mine[1], shell.home / "mine")
    line = "method=shading steps=100 tracking=false"
    shell.run(line, "--config-dir", "mine")
    resume = f"{line} resume={shell.folders()[0]}"
    refused = shell.run(f"{resume} env.ads=3", "--config-dir", "mine", status=2)
    assert "env.ads was 10, is 3" in refused.stderr
    with (mine / "shading.py").open("a") as source:
        source.write("# edited\n")
    assert (
        "module shading has changed" in shell.run(resume, "--config-dir", "mine", status=2).stderr
    )


def test_failed_jobs_are_named_and_the_others_finish(shell):
    line = "method=shading steps=200 bidder.fault=null,raises,'nan',shape -m"
    error = shell.run(line, *shell.mine, status=1).stderr
    (folder,) = shell.folders()
    page = (folder / "report.html").read_text()
    for reason in ("the bidder broke", "Shading: its bid is NaN", "Shading: its bid has shape"):
        assert reason in error and reason in page
    results = pd.read_csv(folder / "results.csv")
    assert len(results) == 5 and results.regret.notna().all()
    statuses = sorted(run.info.status for run in shell.mlflow_runs()[1])
    assert statuses == ["FAILED"] * 4 + ["FINISHED"]


def test_two_commands_share_a_fresh_store(shell):
    both = [
        shell.start("method=oracle steps=100 env.ads=3,4 -m hydra/launcher=basic") for _ in "ab"
    ]
    assert all("bidexp ui" in process.communicate(timeout=120)[0] for process in both)
    assert [process.returncode for process in both] == [0, 0] and len(shell.folders()) == 2
    assert [run.info.status for run in shell.mlflow_runs()[1]] == ["FINISHED"] * 6


def test_a_full_disk_leaves_no_half_written_result(shell, monkeypatch, capsys):
    def half_write(table, path):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    arguments = [*SWEEP.split(), *shell.mine, *in_process(shell)]
    with monkeypatch.context() as patch:
        patch.setattr("pyarrow.parquet.write_table", half_write)
        assert main(arguments) == 1
    assert "No space left on device" in capsys.readouterr().err
    (folder,) = shell.folders()
    assert not [*folder.rglob("*.parquet"), *folder.rglob("outcome.json"), *folder.rglob("*.csv")]
    assert main([*arguments, f"resume={folder}"]) == 0


@pytest.mark.parametrize("kilobytes", [40, 100])
def test_a_really_full_disk_gets_a_clear_error(shell, kilobytes):
    shell.store.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", shell.store]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user cannot mount a small disk")
    try:
        error = shell.run("method=oracle steps=600 env.ads=3,4 -m", status=1).stderr
        assert "No space left on device" in error and "Traceback" not in error
        for job in Folder.open(shell.folders()[0]).jobs():
            assert not job.ended or len(pd.read_parquet(job.curves)) == 5 * 60
    finally:
        subprocess.run(["umount", "--lazy", shell.store], check=True)


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ann:s3cret@db/x",
        "failed at 'http://ann:s3cret@/!@host:5000/api' twice",
        "postgresql://db/x?user=ann&password=s3cret&ssl=1",
    ],
)
def test_passwords_are_blanked(text):
    assert "s3cret" not in without_secrets(text) and "ann" in without_secrets(text)
