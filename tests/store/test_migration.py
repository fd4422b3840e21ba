"""Folders and a study that format version 1 wrote, less their figures and rendered tables."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest
from bidexp.launchers.study import Studies
from bidexp.launchers.trials import StoredTrial

import bidexp
from bidexp.cli import main

QUIET = ["tracking=false", "hydra/launcher=basic"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format_1.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["budgets", "study", "keywords", "replay", "learners"])
def test_an_old_folder_opens_whole_gets_a_report_and_reruns_to_the_same_rows(old, name):
    stored = pd.read_csv(old / name / "results.csv")
    records = {path: path.read_bytes() for path in (old / name).glob("jobs/*/*")}
    loaded = bidexp.load(name)
    pd.testing.assert_frame_equal(loaded.results[stored.columns], stored, check_dtype=False)
    assert main(["report", name]) == 0
    assert 'class="conclusion' in (old / name / "report.html").read_text()
    assert all(path.read_bytes() == content for path, content in records.items())

    assert main(["rerun", name, "store=again", *QUIET]) == 0
    (again,) = map(bidexp.load, (old / "again").glob("2*"))
    if "surplus" in stored:
        assert loaded.cells[0].metrics["surplus"].title == "Uncalibrated surplus"
        del stored["surplus"]
    pd.testing.assert_frame_equal(again.results[stored.columns], stored, check_dtype=False)
    assert [cell.problem for cell in again.cells] == [cell.problem for cell in loaded.cells]


@pytest.mark.usefixtures("undrawn")
def test_old_results_are_ranked_and_labelled_by_todays_rules(old, run):
    summary = bidexp.load("budgets").summary.set_index("budget")
    assert summary.comparison.to_dict() == {"none": 1, "exploration": 1, "hard": 2}
    assert set(summary.bidder) == {"truthful"}
    new = run("method=oracle steps=200 repeats=3")
    merged = bidexp.merge(["budgets", new.folder]).summary
    assert merged.comparison.tolist() == [1, 1, 1, 2] and merged.verdict[0] == "best"


@pytest.mark.usefixtures("undrawn")
def test_an_old_winner_runs_though_its_classes_have_moved(old):
    assert "bidexp.exploration.arm_by_arm" in (old / "keywords" / "winner.yaml").read_text()
    assert main(["--config-dir", "keywords", "--config-name", "winner", *QUIET]) == 0
    (folder,) = (old / "outputs").glob("2*")
    best = bidexp.load("keywords").summary["mean"][0]
    assert bidexp.load(folder).summary["mean"][0] == best


def test_an_old_study_is_read_and_says_why_it_cannot_go_on(old, capsys):
    (study,) = Studies(old, None).family("shading")
    records = [StoredTrial(trial).record for trial in study.trials]
    assert records == [cell.job.record for cell in bidexp.load("study").cells[:3]]
    line = (
        "method=oracle bidder=truthful bidder.shading=interval(0.5,1) steps=200 repeats=2 points=2"
    )
    more = "hydra.sweeper.n_trials=4", "hydra.sweeper.study_name=shading", "store=.", "-m"
    assert main([*line.split(), *more, *QUIET]) == 2
    assert "cannot continue study shading: bidexp/" in capsys.readouterr().err
