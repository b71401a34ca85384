import io
import json
import re
import shutil
import subprocess
import sys

import pytest
from design_loop.pipeline.api import Host
from design_loop.pipeline.cli.main import main

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture
def page(browser):
    """It lists what it fetches, and fails the test on a script error or a breach of the page's policy."""
    page, faults = browser.new_page(viewport={"width": 1000, "height": 700}), []
    page.fetched = []
    page.on("request", lambda request: page.fetched.append(request.url))
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def cli(tmp_path):
    def run(*words):
        out = io.StringIO()
        code = main([*map(str, words), "--json", "--dir", str(tmp_path)], out, Host())
        return json.loads(out.getvalue()) | {"code": code}

    return run


@pytest.fixture
def blind(tmp_path, references):
    """Starts `design-loop blind`, and returns its process and the page's address."""
    started = []

    def start():
        code = "from design_loop.pipeline.cli.main import console; console()"
        words = ["blind", "--dir", tmp_path, "--references", references, "--no-browser", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(process := subprocess.Popen([sys.executable, "-c", code, *words], **pipes))
        return process, next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))

    yield start
    for process in started:
        process.kill()
        process.communicate()
