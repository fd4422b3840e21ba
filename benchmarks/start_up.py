"""Wall seconds of the commands that do next to nothing, beside importing torch and MLflow."""

import subprocess
import sys
import tempfile
import time
from statistics import median

from common import SCRATCH

TRIVIAL = "-m bidexp method=oracle steps=100"
LINES = {
    "import torch, mlflow": lambda: ["-c", "import torch, mlflow"],
    "method=oracle steps=100": lambda: [*TRIVIAL.split(), f"store={SCRATCH.name}"],
    "the same, on a new store": lambda: [
        *TRIVIAL.split(),
        f"store={tempfile.mkdtemp(dir=SCRATCH.name)}",
    ],
    "--help": lambda: ["-m", "bidexp", "--help"],
    "--version": lambda: ["-m", "bidexp", "--version"],
    "an unknown key": lambda: ["-m", "bidexp", "exploration.c_ovr=1"],
    "a bad value": lambda: ["-m", "bidexp", "bidder.hidden=0"],
}

times = {name: [] for name in LINES}
for _ in range(5):
    for name, words in LINES.items():
        began = time.perf_counter()
        subprocess.run([sys.executable, *words()], capture_output=True)
        times[name].append(time.perf_counter() - began)
imports = median(times["import torch, mlflow"])
for name, seconds in times.items():
    print(f"{name}: {median(seconds):.2f} s, {median(seconds) / imports:.2f} times the imports")
