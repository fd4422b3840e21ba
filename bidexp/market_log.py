"""Writes a simulated market's auctions as a log that `env=replay` reads."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bidexp.config.build import assemble
from bidexp.config.single import market_config
from bidexp.env.known import Block
from bidexp.env.simulated import SimulatedMarket
from bidexp.interfaces import InputError, Run, pick
from bidexp.store.files import atomically


def write_log(path: Path, overrides: Sequence[str]) -> None:
    """The first repeat's auctions, each with its best ad. `pctr` is that ad's true rate."""
    job = assemble(market_config(overrides))
    if not isinstance(job.env, SimulatedMarket):
        raise InputError("env: only a market of rivals who do not react has a log")
    job.check_machine()
    if path.exists():
        raise InputError(f"{path} exists, and is left as it is")
    job.env.start(Run(job.size.horizon, job.size.seed, range(1)))
    log = pd.concat(map(_rows, job.env.preview(20_000)))
    with atomically(path) as scratch:
        if path.suffix == ".parquet":
            log.to_parquet(scratch, index=False)
        else:
            separator = "\t" if ".tsv" in path.suffixes else ","
            log.to_csv(scratch, sep=separator, index=False, float_format="%.7g")


def _rows(block: Block) -> pd.DataFrame:
    rate = pick(block.rates, block.best_ad)[0]
    context = {f"x{index}": column for index, column in enumerate(block.auctions.context[0].T)}
    outcome = (block.uniforms[0] < rate).astype(int)
    return pd.DataFrame({"click": outcome, "price": block.price[0], "pctr": rate} | context)
