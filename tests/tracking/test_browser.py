"""Walks in Chromium that start only from the lines that a command prints."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=60_000)


@contextmanager
def pasted(line, *more):
    """Runs a printed command, and gives the first address that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = subprocess.Popen([*shlex.split(line), *more], start_new_session=True, **pipes)
    try:
        yield next(found[0] for text in process.stdout if (found := re.search(r"http://\S+", text)))
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(60)


def test_a_study_is_answered_alike_in_the_terminal_the_report_mlflow_and_the_dashboard(
    shell, free_port
):
    line = "method=shading steps=300 bidder.factor=interval(0.3,1.2) hydra.sweeper.n_trials=6 -m"
    shown = shell.run(f"{line} hydra/launcher=basic", "store=my runs", *shell.mine).stdout
    lines = dict(re.findall(r"^(\w+): +(.*)$", shown, re.M))
    factor = re.search(r"The winner is shading (factor=[\d.]+)\.", shown)[1]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.set_viewport_size({"width": 390, "height": 700})
        page.goto(f"file://{lines['Report']}")
        expect(page.locator(".conclusion")).to_be_in_viewport(ratio=1)
        expect(page.locator(".conclusion h2")).to_contain_text(factor)
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.set_viewport_size({"width": 1800, "height": 900})
        with pasted(lines["MLflow"], f"port={free_port()}") as address:
            assert address.startswith("http://127.0.0.1:")
            page.goto(address)
            first = page.locator('.ag-row[row-index="0"]')
            expect(first.filter(has_text=factor)).to_have_count(1)
            expect(first.filter(has_text="winner")).to_have_count(1)

        with pasted(lines["Study"], f"--port={free_port()}") as address:
            page.goto(address)
            page.get_by_text("_sweep").click()
            expect(
                page.get_by_text(re.compile(rf"The winner is trial \d+: shading {factor}"))
            ).to_be_visible()
            page.get_by_text("Details").click()
            link = page.get_by_role("link", name="Open this trial's MLflow run")
            expect(link).to_have_attribute("href", re.compile(r"#/experiments/1/runs/\w{32}"))
