"""A search proposes what Optuna does when it is used directly, however often it is stopped."""

import optuna
import pytest
from bidexp.launchers.axes import read_grid
from bidexp.launchers.distributions import suggest
from bidexp.launchers.plan import Planner
from bidexp.launchers.search import Search
from bidexp.launchers.space import Space
from bidexp.launchers.study import Studies
from bidexp.launchers.trials import Result
from optuna.trial import TrialState

from bidexp.config.compose import Composer
from bidexp.config.folders import search_path
from bidexp.config.instantiate import instantiate
from bidexp.metrics import REGRET

pytestmark = [
    pytest.mark.usefixtures("undrawn"),
    pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning"),
]

KEYS = "exploration.c_alc", "exploration.c_over"


def loss(values):
    return (values[KEYS[0]] - 0.3) ** 2 + abs(values[KEYS[1]] - 1)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("TPESampler", {"n_startup_trials": 5, "constant_liar": True}),
        ("RandomSampler", {}),
        ("QMCSampler", {"scramble": True}),
        ("NSGAIISampler", {"population_size": 6}),
        ("NSGAIIISampler", {"population_size": 6}),
        ("GPSampler", {"n_startup_trials": 24}),
    ],
)
def test_every_sampler_proposes_what_it_does_in_optuna_itself(name, settings):
    sampler = {"_target_": f"optuna.samplers.{name}", "seed": 0} | settings
    with search_path([]):
        composer = Composer("config", [])
        lines = [f"{KEYS[0]}=interval(0,1)", f"{KEYS[1]}=tag(log,interval(0.1,4))"]
        space = Space.read(composer, {}, [], lines)
        search = Search(space, Planner(composer, [], 0, True), sampler, [REGRET])
        for _ in range(7):
            for trial in search.ask(4, 4):
                search.tell(trial, Result(TrialState.COMPLETE, [loss(trial.params)]))

    study, seen = optuna.create_study(sampler=instantiate(sampler)), []
    for _ in range(7):
        batch = []
        while len(batch) < 4:
            trial = study.ask()
            trial.suggest_float(KEYS[0], 0, 1), trial.suggest_float(KEYS[1], 0.1, 4, log=True)
            if trial.params in seen:
                study.tell(trial, state=TrialState.FAIL)
            else:
                batch.append(trial), seen.append(trial.params)
        for trial in batch:
            study.tell(trial, loss(trial.params))
    assert [trial.params for trial in search.trials] == seen


@pytest.mark.parametrize("sampler", ["tpe", "nsga2 hydra.sweeper.sampler.population_size=4", "qmc"])
def test_a_continued_study_is_the_unbroken_one(run, tmp_path, sampler):
    line = "method=shading steps=60 repeats=2 points=1 bidder.factor=interval(0.3,1.2)"
    line += f" hydra.sweeper.finalists=0 hydra/sweeper/sampler={sampler}"
    for name, trials in (("whole", 14), ("parts", 6), ("parts", 11), ("parts", 14)):
        run(f"{line} hydra.sweeper.study_name={name} hydra.sweeper.n_trials={trials}")
    whole, parts = (Studies(tmp_path, None).family(name)[0].trials for name in ("whole", "parts"))
    assert [trial.params for trial in parts] == [trial.params for trial in whole]


def test_a_study_continued_with_other_ranges_keeps_its_trials(run, tmp_path):
    line = "method=shading steps=300 repeats=2 hydra.sweeper.finalists=0 hydra.sweeper.study_name=a"
    first = run(f"{line} bidder.factor=interval(0.8,0.9) hydra.sweeper.n_trials=3")
    second = run(f"{line} bidder.factor=interval(0.1,3) hydra.sweeper.n_trials=5")
    assert len(second.cells) == 2 and second.summary["mean"][0] == first.summary["mean"][0]


@pytest.mark.parametrize(
    ("form", "values", "below_middle"),
    [
        ("shuffle(range(2,42,4))", range(2, 42, 4), 0.5),
        ("range(0.5,3,0.5)", [0.5, 1, 1.5, 2, 2.5], 0.4),
        ("tag(log,range(1,1001))", range(1, 1001), 0.9),
        ("tag(log,range(10,1001,10))", range(10, 1001, 10), 0.85),
    ],
)
def test_a_range_is_searched_on_its_own_values_and_scale(form, values, below_middle):
    with search_path([]):
        axis = read_grid([f"key={form}"])["key"]
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    drawn = [suggest(study.ask(), "key", axis) for _ in range(400)]
    assert set(drawn) <= set(values)
    share = sum(value < (values[0] + values[-1]) / 2 for value in drawn) / 400
    assert share == pytest.approx(below_middle, abs=0.07)
