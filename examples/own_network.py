"""A plain torch module as Double-UCB's rate model: see `Deep` in mine/my_parts.py."""

from pathlib import Path

import bidexp

run = bidexp.run("allocator=deep", config_dir=Path(__file__).parent / "mine", steps=3000)
print(run.curves.groupby("step").rate_error.mean().iloc[[0, -1]])
