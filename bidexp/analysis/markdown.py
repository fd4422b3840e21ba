"""The conclusions as Markdown, for the pages of MLflow and optuna-dashboard."""

import re

from bidexp.analysis.findings import Findings
from bidexp.store.lines import printable


def escaped(text: str) -> str:
    """Users' text stays text. An underscore within a word means nothing in Markdown."""
    return re.sub(r"([\\`*\[\]<>#|~$&!]|\b_|_\b)", r"\\\1", printable(text))


def as_markdown(findings: Findings) -> str:
    paragraphs = [
        f"**{escaped(one.headline)}** {escaped(' '.join(one.sentences))}"
        for one in findings.conclusions
    ]
    for step in findings.next_steps:
        paragraphs.append(f"{escaped(step.reason)}:\n\n    {printable(step.command)}")
    return "\n\n".join(paragraphs)
