"""The command line: `python -m bidexp`."""

import argparse
import signal
import sys
import textwrap
from collections.abc import Sequence
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import NoReturn

import yaml

from bidexp.command import Command, CommandResult, execute
from bidexp.config.folders import options, search_path
from bidexp.config.keys import GROUPS
from bidexp.config.single import parse_values
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder
from bidexp.store.lines import printable
from bidexp.store.provenance import without_secrets
from bidexp.tracking.addresses import ui_line
from bidexp.tracking.tracker import stand_by, upload

_HELP = """\
Experiments on online ad auctions: which way of exploring loses the least money?

usage: python -m bidexp [key=value ...] [-m] [--config-dir FOLDER]
                        [--config-name NAME] [--cfg job] [--dry-run] [--version]

   or: python -m bidexp report FOLDER             rebuild its tables and report
       python -m bidexp rerun FOLDER [key=value]  run its jobs again
       python -m bidexp ui [FOLDER | store=...]   open its runs in MLflow
       python -m bidexp merge FOLDER ...          join folders into one report
       python -m bidexp upload FOLDER             copy a folder to MLflow
       python -m bidexp log FILE [key=value]      write a market's log to replay

Groups (choose with group=option, and set their keys with group.key=value):
{groups}

Experiments (run with +experiment=NAME -m):
{experiments}

Other keys: steps, repeats, seed, points, device, store, resume, dry_run,
            tracking, report, trace

Examples:
  python -m bidexp                           one job: Double-UCB on five worlds
  python -m bidexp +experiment=ablation -m   the thesis's grid, on every core
  python -m bidexp method=greedy,double_ucb env.ads=10,20 -m
  python -m bidexp method=greedy --cfg job   show a job's keys, and run nothing
  python -m bidexp bidder=win_rate,mine --config-dir my_folder -m
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def main(arguments: Sequence[str]) -> int:
    # A scheduler's polite kill is treated as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments and (verb := _VERBS.get(arguments[0])):
            return verb(arguments[1:])
        return _run(arguments)
    except InputError as error:
        return _fail(str(error), 2)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        return _fail(f"{error.strerror or error}{where}", 1, error)
    except KeyboardInterrupt as error:
        return _fail("interrupted", 130, error)


def _fail(message: str, status: int, error: BaseException | None = None) -> int:
    message = ". ".join([message, *getattr(error, "__notes__", [])])
    print(f"error: {printable(without_secrets(message))}", file=sys.stderr)
    return status


def _run(arguments: Sequence[str]) -> int:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--config-dir", "-cd", "--config-path", "-cp", action="append", default=[])
    parser.add_argument("--config-name", "-cn", default="config")
    args = parser.parse_intermixed_args(arguments)
    if args.version:
        print(f"bidexp {metadata.version('bidexp')}")
        return 0
    folders = [Path(folder).expanduser().resolve() for folder in args.config_dir]
    overrides = [*args.overrides, *(["dry_run=true"] if args.dry_run else [])]
    command = Command(overrides, args.multirun, folders, args.config_name)
    if args.help or args.cfg:
        with search_path(folders):
            print(_help(folders) if args.help else _show(command, args.cfg), end="")
        return 0
    stand_by(overrides)
    return _present(execute(command))


def _help(folders: Sequence[Path]) -> str:
    groups = [*("method", *GROUPS), "hydra/launcher"]
    names = {group: options(group) for group in groups} | {groups[-1]: ["local", "ray", "slurm"]}
    experiments = []
    for folder in (Path(str(files("bidexp.conf"))), *folders):
        for path in sorted(folder.glob("experiment/*.yaml")):
            comments = [line for line in path.read_text("utf-8").splitlines() if line[:2] == "# "]
            about = next((line[2:] for line in comments if "@package" not in line), "")
            experiments.append(_row(path.stem, about))
    rows = [_row(group, ", ".join(names[group])) for group in groups]
    return _HELP.format(groups="\n".join(rows), experiments="\n".join(experiments))


def _row(name: str, text: str) -> str:
    return textwrap.fill(printable(f"  {name:15} {text}"), 80, subsequent_indent=" " * 18)


def _show(command: Command, part: str) -> str:
    import hydra
    from omegaconf import OmegaConf

    overrides = [*command.for_hydra, *command.for_jobs]
    if part == "job" and (composer := command.composer()).starts_from_saved:
        return yaml.safe_dump(
            composer.compose(parse_values(command.for_jobs)).values, sort_keys=False
        )
    config = OmegaConf.to_container(hydra.compose(command.config_name, overrides, part != "job"))
    assert isinstance(config, dict)
    return yaml.safe_dump(
        {"hydra": config["hydra"]} if part == "hydra" else config, sort_keys=False
    )


def _present(result: CommandResult) -> int:
    if result.findings:
        from bidexp.report.terminal import show

        show(result.findings)
    print("\n".join(map(printable, result.lines)))
    failed = result.results.failed if result.results else []
    for cell in failed:
        _fail(cell.failure, 1)
    return 1 if failed else 0


def _report(arguments: Sequence[str]) -> int:
    from bidexp.report import publish

    parser = _Parser(prog="python -m bidexp report", description="Rebuild tables and the report.")
    parser.add_argument("folder")
    folder = Folder.open(parser.parse_args(arguments).folder)
    with folder.claim():
        _present(publish(folder))
    return 0


def _rerun(arguments: Sequence[str]) -> int:
    parser = _Parser(prog="python -m bidexp rerun", description="Run a folder's jobs again.")
    parser.add_argument("folder")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--multirun", "-m", action="store_true", help="not needed")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--config-dir", "-cd", action="append", help="by default the folder's own")
    args = parser.parse_intermixed_args(arguments)
    overrides = [*args.overrides, *(["dry_run=true"] if args.dry_run else [])]
    stand_by(overrides)
    return _present(
        execute(Command.rerunning(Folder.open(args.folder), overrides, args.config_dir))
    )


def _ui(arguments: Sequence[str]) -> int:
    from bidexp.tracking.ui import latest_folder, serve

    parser = _Parser(prog="python -m bidexp ui", description="Open a folder's runs in MLflow.")
    parser.add_argument("words", nargs="*", metavar="FOLDER | store=STORE | port=PORT")
    settings = {"store": "outputs", "port": "0", "folder": ""}
    for word in parser.parse_args(arguments).words:
        key, is_setting, value = word.partition("=")
        if is_setting and key in ("store", "port"):
            settings[key] = value.strip("'")
        else:
            settings["folder"] = word
    if not settings["port"].isdecimal():
        raise InputError(f"port: must be a whole number, not {settings['port']!r}")
    store = Path(settings["store"]).expanduser().resolve()
    folder = Folder.open(settings["folder"]) if settings["folder"] else latest_folder(store)
    serve(folder.store if folder else store, folder, int(settings["port"]))
    return 0


def _log(arguments: Sequence[str]) -> int:
    from bidexp.market_log import write_log

    parser = _Parser(prog="python -m bidexp log", description="Write a simulated market's log.")
    parser.add_argument("file", type=Path, help="CSV or TSV, gzipped or not, or Parquet")
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args(arguments)
    write_log(args.file, args.overrides)
    return 0


def _merge(arguments: Sequence[str]) -> int:
    from bidexp.report import publish
    from bidexp.store.merge import merge

    parser = _Parser(prog="python -m bidexp merge", description="One report from several folders.")
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--store", type=Path, help="where to write; by default beside the first")
    args = parser.parse_args(arguments)
    return _present(publish(merge(args.folders, args.store)))


def _upload(arguments: Sequence[str]) -> int:
    parser = _Parser(prog="python -m bidexp upload", description="Copy a folder to MLflow.")
    parser.add_argument("folder")
    folder = Folder.open(parser.parse_args(arguments).folder)
    upload(folder)
    print(f"MLflow:  {printable(ui_line(folder))}")
    return 0


_VERBS = {
    "report": _report,
    "rerun": _rerun,
    "ui": _ui,
    "merge": _merge,
    "upload": _upload,
    "log": _log,
}
