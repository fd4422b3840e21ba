import pytest
from bidexp.launchers.space import Space

from bidexp.config.compose import Composer, search_path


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
