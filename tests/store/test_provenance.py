import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bidexp

pytestmark = pytest.mark.usefixtures("undrawn")

BIDDER = """
    {imports}
    class Mine(bidexp.Bidder):
        def bid(self, auctions, choice): return bidexp.Quote(0 * choice.worth + {amount})
"""


def edit(path, old, new):
    """To the same size and within the same second, which Python's bytecode cache misses."""
    then = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(then.st_atime_ns, then.st_mtime_ns + 1))


def price(results):
    return round(results.results.spend.sum() / results.results.wins.sum(), 6)


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("edited", ["class", "constant"])
def test_code_that_is_edited_in_a_live_process_runs_as_it_is_now(run, own, edited, by_hand):
    helper = f"helper_{edited}_{by_hand}"
    imports, amount = ("", "0.7") if edited == "class" else (f"from {helper} import BID", "BID")
    folder = own("bidder", BIDDER.format(imports=imports, amount=amount))
    (module,) = folder.glob("*.py")
    (folder / f"{helper}.py").write_text("BID = 0.7")
    if by_hand:
        sys.path.append(str(folder))
        importlib.import_module(module.stem)
    else:
        first = run("method=oracle bidder=mine steps=200", config_dir=folder)
        assert price(first) == 0.7
    edit(module if edited == "class" else folder / f"{helper}.py", "0.7", "0.9")
    second = run("method=oracle bidder=mine steps=200", config_dir=folder)
    assert price(second) == 0.9
    assert by_hand or first.cells[0].job.record.source != second.cells[0].job.record.source


def test_workers_that_outlive_a_sweep_see_an_edit_too(own, tmp_path):
    folder = own("bidder", BIDDER.format(imports="", amount="0.7"))
    line = "method=oracle", "bidder=mine", "seed=1,2", "steps=200", "tracking=false"
    for amount in ("0.7", "0.9"):
        edit(next(folder.glob("*.py")), "0.7", amount)
        results = bidexp.run(*line, config_dir=folder, store=tmp_path, progress=False)
        assert price(results) == float(amount)


def test_two_folders_may_each_have_a_module_of_one_name(run, own, tmp_path):
    first = own("bidder", BIDDER.format(imports="", amount="0.7"))
    second = shutil.copytree(first, tmp_path / "second")
    edit(next(second.glob("*.py")), "0.7", "0.9")
    for folder, amount in ((first, 0.7), (second, 0.9), (first, 0.7)):
        assert price(run("method=oracle bidder=mine steps=200", config_dir=folder)) == amount


def test_two_data_files_of_one_name_have_a_hash_each(run, tmp_path):
    for name, cost in (("test", 1), ("train", 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "log.csv").write_text(f"click,price,pctr\n1,{cost},0.5\n0,1,0.5\n")
    line = f"env=replay method=linear env.path={tmp_path}/test/log.csv"
    line += f" env.train_path={tmp_path}/train/log.csv"
    folder = run(line).folder
    (tmp_path / "test" / "log.csv").write_text("click,price,pctr\n0,1,0.5\n0,1,0.5\n")
    with pytest.raises(bidexp.InputError, match=r"test/log\.csv has changed"):
        run(line, resume=folder)


@pytest.fixture
def installation(tmp_path):
    """A copy of the package that a test may edit, and a way to run Python on it."""
    root = Path(__file__).parents[2]
    plain = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(root / "bidexp", tmp_path / "site" / "bidexp", ignore=plain)
    for name in ("conf", "launchers"):
        shutil.copytree(root / name, package / name, ignore=plain)

    def python(code, **variables):
        env = os.environ | {"PYTHONPATH": str(package.parent)} | variables
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        return done.stdout + done.stderr

    return package, python


def test_an_edit_to_bidexp_itself_asks_for_a_restart(installation):
    package, python = installation
    code = f"import bidexp; open({str(package / 'loop.py')!r}, 'a').write('#'); bidexp.run()"
    assert "bidexp/loop.py has changed since bidexp was imported; restart" in python(code)


def test_compiled_code_follows_an_edit_to_another_file(installation):
    package, python = installation
    header = "from bidexp.compiled import compiled\n"
    (package / "inner.py").write_text(f"{header}@compiled\ndef inner(): return 1\n")
    outer = "from bidexp.inner import inner\n@compiled\ndef outer(): return inner()\n"
    (package / "outer.py").write_text(header + outer)
    code = "from bidexp.outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
    assert [python(code), python(code)] == ["1 0\n", "1 1\n"]
    (package / "inner.py").write_text(f"{header}@compiled\ndef inner(): return 22\n")
    assert python(code) == "22 0\n"


def test_an_installation_with_nowhere_to_cache_still_runs(installation, tmp_path):
    package, python = installation
    # A file in the way stops even root from making these folders.
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    code = "import bidexp; print(len(bidexp.run('method=oracle', steps=9, tracking=False).results))"
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    assert python(code, **nowhere).startswith("5\n")
