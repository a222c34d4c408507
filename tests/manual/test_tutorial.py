"""Follows docs/tutorial.md as a reader would, from the page's own text.

An `sh` block is typed, and must print the `text` block after it, or else nothing. A `python` block is
saved, a `diff` block is applied to it, and a picture stands for the step in the browser that has its name.

To write the real output into the page and take the pictures again:

    REWRITE_TUTORIAL=1 pytest tests/manual/test_tutorial.py
"""

import os
import re
import shutil
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.support.manual import ROOT
from tests.support.servers import OFFLINE, free_port
from tests.support.terminal import Terminal, as_shown
from tracejury_cli.local.private_nats import find_nats_server

PAGE, PICTURES = ROOT / "docs/tutorial.md", ROOT / "docs/tutorial"
REWRITE = bool(os.environ.get("REWRITE_TUTORIAL"))
STEP = re.compile(
    r"^```(?P<language>\w+)\n(?P<code>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?"
    r"|^!\[[^\n]*\]\(tutorial/(?P<picture>\w+)\.png\)",
    re.M | re.S,
)


class Reader:
    """Does the page's steps, on free ports and in a zone whose day does not end meanwhile."""

    def __init__(self, page, folder, terminal, tab):
        self.page, self.agent, self.terminal, self.tab = page, folder / "agent.py", terminal, tab
        self.link = None
        self.ports = {usual: str(free_port()) for usual in ("5050", "8400", "8401")}
        self.zone = "Asia/Seoul" if datetime.now(ZoneInfo("Asia/Seoul")).hour < 23 else "Europe/London"

    def do(self, step):
        """Returns what was printed."""
        if step["picture"]:
            getattr(self, f"on_{step['picture']}")()
        elif step["language"] == "python":
            self.agent.write_text(step["code"])
        elif step["language"] == "diff":
            old, new = (line[1:] for line in step["code"].splitlines())
            assert old in self.agent.read_text()
            self.agent.write_text(self.agent.read_text().replace(old, new))
        else:
            assert step["language"] == "sh"
            return self.type(step["code"])
        return ""

    def type(self, commands):
        commands = commands.replace("tracejury up", "tracejury up --feedback-port 8400 --reporter-port 8401")
        commands = re.sub("|".join(self.ports), lambda port: self.ports[port[0]], commands)
        printed = self.terminal.type(commands.replace("Asia/Seoul", self.zone), commands.endswith("&\n"))
        if link := re.search(r"http://\S+/sign-in\S+", printed):
            self.link = link[0]
        for usual, taken in self.ports.items():
            printed = printed.replace(f"127.0.0.1:{taken}", f"127.0.0.1:{usual}")
        return re.sub(r"\?token=\S+", "?token=...", printed)  # a secret, and the login name

    def click(self, label):
        assert f"**{label}**" in self.page, "The page does not tell the reader to click this."
        self.tab.locator("a, button").filter(has_text=label).first.click()

    def see(self, text, picture=None):
        self.tab.get_by_text(text).first.wait_for()
        if picture and REWRITE:
            self.tab.mouse.move(0, 0)
            self.tab.screenshot(path=PICTURES / f"{picture}.png")

    def on_front(self):
        self.tab.goto(self.link)
        self.see("Wrong figure", "front")

    def on_problem(self):
        self.click("Wrong figure: get_order.refund_usd")
        for order in ("A-102", "A-103"):
            self.tab.get_by_role("checkbox", name=order).check()
        self.see("Examples", "problem")

    def on_draft(self):
        self.click("Accept the ticked examples into the draft")
        self.click("See the draft")
        self.see("refund for order A-102", "draft")
        self.click("Publish as version 1")
        self.see("Published reviewed version 1")


@pytest.fixture
def environment(tmp_path):
    """Only the programs that the page uses. With `docker` on the PATH, MLflow would call its socket."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for program in (find_nats_server(), *map(shutil.which, ["bash", "curl", "cut", "sleep", "tail", "tee"])):
        (programs / Path(program).name).symlink_to(program)
    inherited = {name: os.environ[name] for name in ("PYTHONPATH", "OMP_NUM_THREADS") if name in os.environ}
    path = os.pathsep.join([str(Path(sys.executable).parent), str(programs)])
    return {"PATH": path, "HOME": str(tmp_path), "LOGNAME": "you", "PYTHONUTF8": "1", **inherited, **OFFLINE}


@pytest.mark.timeout(600)
def test_the_tutorial_works_as_written_and_prints_what_it_shows(tmp_path, environment, new_tab):
    page, folder = PAGE.read_text(encoding="utf-8"), tmp_path / "shop"
    folder.mkdir()
    rewritten, position, stale = "", 0, []
    with closing(Terminal(folder, tmp_path / "screen", environment)) as terminal:
        reader = Reader(page, folder, terminal, new_tab(viewport={"width": 1100, "height": 720}))
        for step in STEP.finditer(page):
            printed = reader.do(step)
            if step["shown"] is None:
                assert not printed, f"The page shows no output for:\n{step[0]}"
                continue
            if (cut := as_shown(printed, step["shown"])) is None:
                stale.append(f"{step[0]}\nIt now prints:\n\n{printed}")
            rewritten += page[position : step.start("shown")] + (cut or printed)
            position = step.end("shown")
    # Not left to the comparison, which a rewrite would satisfy whatever the gate did.
    assert re.findall(r"^(?:Gate \w+|Exit code \d)", rewritten, re.M) == [
        "Gate failed",
        "Exit code 1",
        "Gate passed",
    ]
    if REWRITE:
        PAGE.write_text(rewritten + page[position:], encoding="utf-8")
    else:
        assert not stale, "\n".join([*stale, "If that is right, run this test with REWRITE_TUTORIAL=1."])


def test_the_pictures_are_those_of_the_page_and_small():
    named = {step["picture"] for step in STEP.finditer(PAGE.read_text(encoding="utf-8"))} - {None}
    assert {each.stem for each in PICTURES.iterdir() if each.stat().st_size < 200_000} == named


@pytest.mark.parametrize(
    ("shown", "kept"),
    [
        ("2020-01-02: 1.5 ms\n...\npassed 4\n", "2031-05-06: 812 ms\n...\npassed 4\n"),
        ("...\nfailed 2\n...\n", "...\nfailed 2\n...\n"),
        ("...\nfailed 3\n...\n", None),
        ("...\nfailed 2\n", None),
        ("failed 2\npassed 4\n", None),
        ("...\npassed 4\n...\nfailed 2\n...\n", None),
    ],
)
def test_shown_output_may_differ_only_in_dates_times_and_marked_cuts(shown, kept):
    assert as_shown("2031-05-06: 812 ms\nfailed 2\npassed 4\n", shown) == kept
