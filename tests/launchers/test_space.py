import pytest
from bidexp.launchers.space import Space
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser

from bidexp.config.compose import Composer
from bidexp.config.folders import search_path


@pytest.fixture
def cells():
    def expand(arguments, params=None, grids=()):
        with search_path([]):
            space = Space.read(Composer("config", []), params or {}, grids, arguments.split())
            return [point.cell for point in space.points()]

    return expand


def test_a_key_is_swept_only_under_the_options_that_have_it(cells):
    assert cells("method=greedy,double_ucb exploration.c_opt=0,1") == [
        {"method": "greedy"},
        {"method": "double_ucb", "exploration.c_opt": 0},
        {"method": "double_ucb", "exploration.c_opt": 1},
    ]


@pytest.mark.parametrize("prefix", ["", "++"])
def test_fixing_a_swept_key_removes_its_axis(cells, prefix):
    params = {"env.ads": "5,10", "env.rivals": "range(1,3)"}
    assert cells(f"{prefix}env.ads=7", params) == [{"env.rivals": 1}, {"env.rivals": 2}]


def test_grids_run_as_their_union(cells):
    grids = [{"env.ads": "5,10"}, {"env.ads": "10,20"}]
    assert [cell["env.ads"] for cell in cells("", grids=grids)] == [5, 10, 20]


def test_naming_a_method_selects_its_grids(cells):
    grids = [{"method": "greedy", "env.ads": "5,10"}, {"method": "oracle", "env.ads": "20,30"}]
    assert cells("method=oracle", grids=grids) == [{"env.ads": 20}, {"env.ads": 30}]


@pytest.mark.parametrize(
    "line",
    [
        "method=glob([greedy,eps*])",
        "method=glob(*greedy,exclude=ratio*)",
        "method=choice(dr,dm)",
        "env.ads=range(4)",
        "env.ads=range(9,2,-3)",
        "env.noise=range(0.1,0.5,0.1)",
        "env.ads=shuffle(3,4,5)",
        "env.ads=shuffle(range(2,9))",
        "env.ads=shuffle(choice(3,4,5))",
        "env.ads=sort(5,3,4)",
        "env.ads=sort(range(1,5),reverse=true)",
        "env.ads=tag(log,range(1,9,2))",
        "env.ads=tag(anything,choice(3,4))",
        "env.ads=int(choice('3',4.0))",
        "env.ads=int(range(1,6,1.5))",
        "env.noise=float(range(1,3))",
        "env.heavy_tails=bool(0,1)",
        "env.logit=str(1,2)",
        "env.logit=json_str([1],[2])",
        "env.logit='a,b','c'",
        "exploration.c_opt=[0,1],[2],null",
    ],
)
def test_every_sweep_form_gives_the_jobs_of_hydras_own_sweeper(cells, line):
    with search_path([]):
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        (batch,) = BasicSweeper.split_arguments(parser.parse_overrides([line]), None)
        theirs = [parser.parse_override(job[0]).value() for job in batch]
    ours = [cell[line.split("=")[0]] for cell in cells(line)]
    if "shuffle" in line:
        assert sorted(ours) == sorted(theirs) and cells(line) == cells(line)
    else:
        assert ours == theirs and list(map(type, ours)) == list(map(type, theirs))
