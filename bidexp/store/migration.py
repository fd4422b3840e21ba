"""Reads what format version 1 stored as today's records. The files themselves stay as they are."""

import shlex
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any

from bidexp.config.keys import Config
from bidexp.metrics import STANDARD, Metric

_POLICIES = "bidexp.keywords.policies"
#: Stored configs name classes by their module's path.
_MOVED = {
    "bidexp.env.keywords": "bidexp.keywords.env",
    "bidexp.exploration.arm_by_arm": f"{_POLICIES}.arm_by_arm",
    "bidexp.exploration.index_policies": f"{_POLICIES}.index",
    "bidexp.exploration.kg_star": f"{_POLICIES}.kg_star",
    "bidexp.exploration.optimal": f"{_POLICIES}.optimal",
}
#: The allocator, bidder and exploration of version 1's presets for auctions.
_PRESETS = {
    "bayes": ("bayes", "bayes", "information"),
    "double_ucb": ("ucb", "win_rate", "double_ucb"),
    "greedy": ("greedy", "win_rate", "greedy"),
    "eps_greedy": ("greedy", "win_rate", "eps_greedy"),
    "dm": ("ucb", "dm", "ucb_choice"),
    "ips": ("ucb", "ips", "ucb_choice"),
    "dr": ("ucb", "dr", "ucb_choice"),
    "released": ("released", "released", "released"),
    "oracle": ("oracle", "oracle", "none"),
    "linear": ("given", "linear", "none"),
    "rlb": ("given", "rlb", "none"),
}
_FIXED_BIDDERS = "constant", "truthful", "linear", "ortb", "rlb"
_SIMULATED = "bidexp.env.simulated.SimulatedMarket"
_AUCTIONGYM = "bidexp.env.auctiongym.AuctionGym"
_EXPLORATION_BUDGET = "bidexp.budget.exploration.ExplorationBudget"


def moved_classes(node: Any) -> Any:
    """A config with each `_target_` at its class's present path."""
    if isinstance(node, list):
        return [moved_classes(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: moved_classes(value) for key, value in node.items()}
    module, _, name = str(node.get("_target_")).rpartition(".")
    if module in _MOVED:
        node["_target_"] = f"{_MOVED[module]}.{name}"
    return node


def manifest(stored: Config) -> Config:
    """Version 1 listed the first env's objective as if chosen, and kept folders in the command."""
    if stored["format_version"] != 1 or "config_dirs" in stored:
        return stored
    # A merge's command did not quote its paths, and names no config folder.
    words = [] if stored["settings"].get("merged") else shlex.split(stored["command"])
    folders = [folder for flag, folder in pairwise(words) if flag == "--config-dir"]
    own = stored["objectives"] in (["regret"], ["value"])
    objectives = [] if own else stored["objectives"]
    return stored | {"objectives": objectives, "config_dirs": folders, "working_dir": None}


def searches(stored: Config, objectives: list[str], held_out: Config, jobs: Config) -> list[Config]:
    """search.json, which held one search. `jobs` has the finished jobs' cells, by their paths."""
    if "searches" in stored:
        return list(stored["searches"])
    final = [path for path, cell in jobs.items() if cell.get("stage") == "holdout"]
    search: Config = {"name": "", "objectives": objectives, "default": None, "file": "winner"}
    search |= {"held_out": held_out if final else None, "finalists": final or list(jobs)}
    return [search | {"trials": stored["trials"], "importances": stored["importances"]}]


def record(stored: Config) -> Config:
    """A job's config.yaml."""
    if "replaced" in stored:
        return stored
    stored = dict(moved_classes(stored))
    options = stored["options"]
    groups = "allocator", "bidder", "exploration"
    preset = dict(zip(groups, _PRESETS.get(options["method"], ()), strict=False))
    replaced = {group: options[group] for group in preset if options[group] != preset[group]}
    if "learners" in stored:
        return stored | {"replaced": {}, "learners": [record(one) for one in stored["learners"]]}
    return stored | {"replaced": replaced}


def trial_record(stored: Config) -> Config:
    """A job's record in a study, which version 1 flattened."""
    if "options" in stored:
        return stored
    nested: Config = {"cell": {}}
    for key, value in stored.items():
        if key == "cell":
            continue
        # Within these, dots belong to the names.
        opaque = key.startswith(("cell.", "source.", "versions."))
        *parents, last = key.split(".", 1 if opaque else -1)
        node = nested
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
    return record(nested)


def outcome(stored: Config, job_record: Config, curves: Path, objective: str) -> Config:
    """A job's outcome.json, which declared neither its metrics nor its problem."""
    stored = dict(stored)
    windows = stored.pop("means")
    stored["running_means"] = {}
    del stored["projections"]
    if stored["status"] == "failed":
        return stored
    import pyarrow.parquet as pq

    table = pq.read_table(curves)
    names = [name for name in table.column_names if name not in ("repeat", "agent", "step")]
    learners = len(set(table["agent"].to_pylist())) if "agent" in table.column_names else 1
    steps = max(table["step"].to_pylist())
    problem = _problem(job_record, stored["facts"], learners, steps, objective)
    if problem["sampling"] == "blocks":
        options = job_record["options"]
        fixed = options["allocator"] == "given" and options["exploration"] == "none"
        learns = not (fixed and options["bidder"] in _FIXED_BIDDERS)
        stored["facts"] = stored["facts"] | {"learns": learns}
    metrics = [_metric(name, name in windows, problem) for name in names]
    return stored | {"metrics": [asdict(metric) for metric in metrics], "problem": problem}


def _metric(name: str, window: bool, problem: Config) -> Metric:
    if name == "spend" and any(problem["budgets"]) and "steps" in problem["worlds"]:
        return replace(STANDARD[name], high="budget" if all(problem["budgets"]) else None)
    if name == "surplus":
        # It was counted from the log's predictions as they stood, so it is not money.
        return Metric(name, "Uncalibrated surplus", direction="maximize", never_bidding=0)
    if name in STANDARD:
        return STANDARD[name]
    if window:
        return Metric(name, aggregation="window")
    if name != problem["objective"]:
        return Metric(name)
    # Version 1 ranked by this rule.
    return Metric(name, direction="minimize" if name.endswith(("regret", "spend")) else "maximize")


def _problem(job: Config, facts: Config, learners: int, steps: int, objective: str) -> Config:
    """As `state_problem` states it, so that old and new results of the same worlds are paired."""
    env = dict(job["env"])
    if env.get("path"):
        env["path"] = _file_hash(job)
    worlds: Config = {"env": env, "seed": job["seed"], "repeats": job["repeats"]}
    problem: Config = {"baseline": "", "sampling": "repeats"}
    if env["_target_"] == "bidexp.keywords.env.Keywords":
        del env["batch"]
        budget = {"total": job["budget"]["total"], "overspends": facts.get("overspends", False)}
        return problem | {"worlds": worlds, "budgets": [budget], "objective": "value"}

    budgets = [_cap(one["budget"], steps) for one in job.get("learners") or [job] * learners]
    worlds["steps"] = steps
    if env["_target_"] == "bidexp.env.replay.Replay":
        for key in ("features", "categories", "levels", "train_path"):
            del env[key]
        worlds = {"env": env, "steps": steps, "points": job["points"]}
        problem["sampling"] = "blocks"
        objective = "profit"
    elif env["_target_"] == _AUCTIONGYM:
        env |= {"advertisers": learners, "agents": None}
        problem["baseline"] = (
            "the best response to the rivals' actual bids, in hindsight and with no budget"
        )
        objective = "regret"
    elif env["_target_"] == _SIMULATED:
        budgeted = "the fluid bound under the budget"
        problem["baseline"] = budgeted if any(budgets) else "the best ad at its best bid"
        objective = "regret"
    return problem | {"worlds": worlds, "budgets": budgets, "objective": objective}


def _cap(budget: Config, steps: int) -> Config | None:
    capped = {"total", "share", "episode"} <= budget.keys()
    if not capped or budget["_target_"] == _EXPLORATION_BUDGET:
        return None
    episode = min(budget["episode"] or steps, steps)
    return {"total": budget["total"], "share": budget["share"], "episode": episode}


def _file_hash(job: Config) -> str:
    """Files were hashed under their bare names, so a namesake may have taken the entry."""
    path = str(job["env"]["path"])
    name = PurePath(path).name
    if name == PurePath(job["env"].get("train_path") or "").name:
        return path
    return str(job["source"].get(f"data {name}", path))
