"""Runs two experiments from Python, and joins them in one report."""

import bidexp

first = bidexp.run("method=bayes", steps=3000)
second = bidexp.run("method=oracle", steps=3000)
both = bidexp.merge([first.folder, second.folder])
print(both.results.pivot(index="repeat", columns="method", values="regret"))
print(both.folder / "report.html")
