"""A user's own bidder, with ways to misbehave on request."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from bidexp.interfaces import Bidder, Quote


class Shading(Bidder):
    def __init__(self, factor, fault):
        self.factor, self.fault = factor, fault

    def start(self, brief):
        # Lets a test hold a sweep still once some of its jobs have ended.
        gate = Path(os.environ.get("GATE_STORE", "none"))
        while len(list(gate.glob("*/jobs/*/outcome.json"))) >= int(os.environ.get("GATE", 10**9)):
            time.sleep(0.05)

    def bid(self, auctions, choice):
        if self.fault == "raises":
            raise RuntimeError("the bidder broke")
        if os.environ.get("BROKEN") == str(self.factor):
            raise RuntimeError("the machine broke")
        if os.environ.get("TIMES_OUT") == str(self.factor):
            os.kill(os.getpid(), signal.SIGUSR2)  # as Slurm warns a job through submitit
        if self.fault == "shape":
            return Quote(choice.worth[0])
        return Quote(choice.worth * (np.nan if self.fault == "nan" else self.factor))
