"""Copies one result folder to MLflow: a parent run with the findings, and a child for each job.

Runs are found again by their tags, so uploading twice changes nothing.
"""

import json
import re
import time
from collections.abc import Callable, Mapping

import numpy as np
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag

from bidexp.analysis import sampling
from bidexp.analysis.analyse import analyse
from bidexp.analysis.findings import Findings
from bidexp.analysis.markdown import as_markdown, escaped
from bidexp.analysis.numbers import figure
from bidexp.analysis.results import Results
from bidexp.source import digest
from bidexp.store.cells import Cell
from bidexp.store.files import write_json
from bidexp.store.folder import Folder, Job
from bidexp.tracking.addresses import link_of, ranking, runs_page
from bidexp.tracking.names import grid_names, trial_name

#: A pruned job is no finished one: its figures are over too few repeats to be ranked.
_STATUS = {"finished": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
#: Jobs start in order, so only the front of the queue can have news.
_WATCHED = 1000
_FILES = ("report.html", "summary.csv", "results.csv", "benchmark.csv", "manifest.json")
_DESCRIPTION = "mlflow.note.content"


class Mirror:
    def __init__(
        self, client: MlflowClient, experiment: str, folder: Folder, heartbeat: Callable[[], None]
    ) -> None:
        self._client = client
        self._experiment = experiment
        self._folder = folder
        self._heartbeat = heartbeat
        manifest = folder.manifest
        self._id = manifest["id"]
        self._objective = next(iter(manifest["objectives"]), None)
        self._runs = {run.data.tags["bidexp.job"]: run for run in self._uploaded()}
        self._seen = 0
        self._waiting: list[Job] = []
        self._searching = "hydra.sweeper.n_trials" in manifest["settings"]
        self._names: list[str] = []
        tags = {"bidexp.command": manifest["command"], "bidexp.path": str(folder.path)}
        started = folder.path.name.removesuffix(f"_{manifest['name']}")
        self._name = f"{manifest['name']} {started}"
        self._parent = self._run(self._id, self._name, tags).info.run_id

    def reopen(self) -> None:
        """An upload of a folder that has ended leaves its run's status and duration alone."""
        if self._folder.manifest["status"] == "running":
            self._client.update_run(self._parent, "RUNNING")

    def sync(self, last: bool) -> None:
        while (last or len(self._waiting) < _WATCHED) and self._folder.job(self._seen).planned:
            self._waiting.append(self._folder.job(self._seen))
            self._seen += 1
        self._waiting = [job for job in self._waiting if not self._sync_job(job, last)]
        if last:
            for job in self._folder.borrowed():
                self._sync_job(job, last)

    def _uploaded(self) -> list[Run]:
        runs: list[Run] = []
        query = f"tags.`bidexp.folder` = '{self._id}'"
        token = None
        while True:
            page = self._client.search_runs([self._experiment], query, page_token=token)
            runs += page
            if not (token := page.token):
                return runs

    def _run(self, key: str, name: str, tags: dict[str, str]) -> Run:
        if key not in self._runs:
            tags = tags | {"bidexp.folder": self._id, "bidexp.job": key}
            self._runs[key] = self._client.create_run(self._experiment, None, tags, name[:250])
        return self._runs[key]

    def _key(self, job: Job) -> str:
        borrowed = job.path.parent.name != "jobs"
        return f"{self._id}/{'earlier/' * borrowed}{job.number}"

    def _sync_job(self, job: Job, last: bool) -> bool:
        """Whether the job is now wholly uploaded."""
        key = self._key(job)
        if not job.ended and (not job.progress.exists() or (key in self._runs and not last)):
            return False
        self._heartbeat()
        name = trial_name(job.number, job.record) if self._searching else self._grid_name(job)
        if "earlier" in key:
            name = f"earlier {name}"
        run = self._run(key, name, {"mlflow.parentRunId": self._parent})
        run_id = run.info.run_id
        write_json(job.link, {"run_id": run_id, "experiment_id": self._experiment})
        outcome = job.outcome
        if outcome is None:
            if last:
                self._client.set_terminated(run_id, "KILLED")
            return False
        ending = f"{outcome.status} {outcome.reason}".strip()
        if run.data.tags.get("bidexp.outcome") == ending and run.info.status != "RUNNING":
            return True
        flat = job.record.config.flat() | job.record.cell
        values = {_legal(key): str(value)[:6000] for key, value in flat.items()}
        # A parameter cannot change, and one of an earlier release may name a class that has moved.
        params = [Param(key, value) for key, value in values.items() if key not in run.data.params]
        metrics = self._metrics(Cell(job, outcome)) if outcome.status == "finished" else []
        self._client.log_batch(run_id, metrics, params, [RunTag("bidexp.outcome", ending)])
        self._client.log_artifact(run_id, str(job.path / "config.yaml"))
        self._client.set_terminated(run_id, _STATUS[outcome.status])
        return True

    def _grid_name(self, job: Job) -> str:
        # A benchmark plans its tuned jobs last.
        if job.number >= len(self._names):
            self._names = grid_names([one.record for one in self._folder.jobs()])
        return self._names[job.number]

    def _metrics(self, cell: Cell) -> list[Metric]:
        """Means over repeats. Only the objective gets its interval too."""
        stamp = int(cell.job.curves.stat().st_mtime * 1000)
        lines = {}
        for metric in cell.outcome.metrics:
            mean = cell.curve(metric.name).mean(axis=0)
            lines[metric.name] = mean, slice(None if metric.charted else -1, None)
        objective = self._objective if self._objective in lines else cell.problem.objective
        _, low, high = sampling.band(cell, str(objective))
        final = sampling.interval(cell, str(objective))
        # Every fifth step draws the same band for less.
        fifths = slice(None, None, -5)
        lines[f"{objective}_low"] = np.append(low[:-1], final.low), fifths
        lines[f"{objective}_high"] = np.append(high[:-1], final.high), fifths
        return [
            Metric(_metric_key(name), float(value), stamp, int(step))
            for name, (line, logged) in lines.items()
            for step, value in zip(cell.steps[logged], line[logged], strict=True)
            if np.isfinite(value)
        ]

    def conclude(self) -> None:
        """The findings: in words on the parent, and as a rank and a verdict on each child."""
        results = Results.load(self._folder)
        findings = analyse(results)
        self._rank(results, findings)
        self._describe(results, findings)
        self._save_view(results)
        for name in (*_FILES, *(path.name for path in self._folder.path.glob("winner*.yaml"))):
            if (self._folder.path / name).exists():
                self._heartbeat()
                self._client.log_artifact(self._parent, str(self._folder.path / name))
        status = _STATUS.get(self._folder.manifest["status"], "KILLED")
        if self._client.get_run(self._parent).info.status != status:
            self._client.set_terminated(self._parent, status)

    def _rank(self, results: Results, findings: Findings) -> None:
        """The winners come first, then the rest of their comparisons, then a search's trials."""
        winners = {one.winner for one in findings.winners}
        decisive = {one.comparison for one in findings.winners}
        first = (
            max((len(one.cells) for one in decisive if one), default=0) if self._searching else 0
        )
        for comparison in results.comparisons:
            cells = sorted(comparison.cells, key=lambda cell: cell not in winners)
            start = 1 if comparison in decisive else first + 1
            for rank, cell in enumerate(cells, start):
                verdict = comparison.verdict(cell)
                tags = {
                    "interval": figure(comparison.interval(cell)),
                    "comparison": comparison.name,
                }
                if self._searching:
                    trial = comparison not in decisive
                    tags["verdict"] = "winner" if cell in winners else "trial" if trial else verdict
                else:
                    tags["verdict"] = verdict
                self._update(self._runs[self._key(cell.job)], {"rank": rank}, tags)

    def _describe(self, results: Results, findings: Findings) -> None:
        text = as_markdown(findings)
        if self._searching:
            text += (
                "\n\nSort by `rank` to see this order. Trials ran on the search's own data, and "
                "finalists on held-out data, so sorting by the objective mixes the two."
            )
        elif len(results.comparisons) > 1:
            text += "\n\n`rank` counts within each `comparison`. Others ran on other problems."
        figures = dict(findings.figures)
        tags = _description(self._runs[self._id], text)
        winners = list({one.winner: one for one in findings.winners}.values())
        for number, one in enumerate(winners[:10], 1):
            assert one.winner is not None and one.comparison is not None
            prefix = "winner" if len(winners) == 1 else f"winner_{number}"
            tabled = [m.name for m in one.winner.outcome.metrics if m.tabled and m.final]
            names = tabled if len(winners) == 1 else [one.comparison.metric.name]
            figures |= {f"{prefix}_{name}": one.winner.outcome.totals[name] for name in names}
            tags[prefix] = one.winner.job.record.name
            run = self._runs[self._key(one.winner.job)]
            self._update(run, {}, _description(run, escaped(one.text)))
        self._update(self._runs[self._id], figures, tags)

    def _save_view(self, results: Results) -> None:
        """An address can rank the runs, but only a saved view can choose the table's columns."""
        metrics = list({one.metric.name: one.metric for one in results.comparisons}.values())
        columns = [f"metrics.`{metric.name}`" for metric in metrics]
        columns += ["tags.`verdict`", "tags.`interval`"]
        if len(results.comparisons) == 1 and not self._searching:
            ranked = ranking(self._id, metrics[0].name, rising=metrics[0].sign > 0)
        else:
            ranked = ranking(self._id, "rank", rising=True)
            columns = ["metrics.`rank`", *columns, "tags.`comparison`"]
        state = json.dumps(ranked | {"selectedColumns": columns})
        view = {
            "name": self._name,
            "createdAt": self._runs[self._id].info.start_time,
            "state": state,
        }
        tag = f"mlflow.sharedViewState.{self._id}"
        self._client.set_experiment_tag(self._experiment, tag, json.dumps(view))
        pages = {
            "page": runs_page(self._experiment, {"viewStateShareKey": self._id}),
            "plain_page": runs_page(self._experiment, ranked),
        }
        experiment = self._client.get_experiment(self._experiment).name
        write_json(
            link_of(self._folder), {"run_id": self._parent, "experiment": experiment} | pages
        )

    def _update(self, run: Run, figures: Mapping[str, float], tags: Mapping[str, str]) -> None:
        """Log what differs from what the run had when this upload began."""
        self._heartbeat()
        stamp = int(time.time() * 1000)
        finite = {name: value for name, value in figures.items() if np.isfinite(value)}
        new = dict(finite.items() - run.data.metrics.items())
        metrics = [Metric(_legal(name), value, stamp, 0) for name, value in new.items()]
        changed = [RunTag(k, v) for k, v in tags.items() if run.data.tags.get(k, "") != v]
        if metrics or changed:
            self._client.log_batch(run.info.run_id, metrics, tags=changed)


def _description(run: Run, text: str) -> dict[str, str]:
    """The tags that describe a run, unless the user has written a description of their own."""
    current = run.data.tags.get(_DESCRIPTION)
    if current and digest(current.encode()) != run.data.tags.get("bidexp.description"):
        return {}
    text = text[:7500]
    return {_DESCRIPTION: text, "bidexp.description": digest(text.encode())}


def _metric_key(name: str) -> str:
    """`rank` is ours."""
    return "rank_total" if name == "rank" else _legal(name)


def _legal(key: str) -> str:
    return re.sub(r"[^\w./ -]", "_", key)
