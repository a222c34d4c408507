"""What the manual points at exists: its links, their anchors, and the commands and flags that it shows."""

import re
from collections import Counter
from urllib.parse import unquote

import pytest
from typer.main import get_command

from tests.support.manual import FENCE, ROOT
from tracejury_cli.main import app

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")]
SPAN = re.compile(r"`([^`]+)`")
CALL = re.compile(r"(?:^|[&;|(] ?|\$ |-- )(?:\w+=\S+ )*(?:[\w./]*bin/)?tracejury ([^|;&)]*)")
TRACEJURY = get_command(app)


def anchors(page):
    """As GitHub makes them of the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.M):
        slug = re.sub(r"[^\w\- ]|(?<=\])\(.*?\)", "", heading.strip().lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def broken_links(page):
    prose = SPAN.sub("", FENCE.sub("", page.read_text(encoding="utf-8")))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def flags(command, deep=False):
    own = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
    return own.union(*(flags(each, deep) for each in getattr(command, "commands", {}).values() if deep))


# A flag that stands alone may also be that of a benchmark or an example, or one of these of `mlflow server`.
SCRIPTS = [
    *ROOT.glob("benchmarks/**/*.py"),
    *ROOT.glob("examples/*/*.py"),
    *ROOT.glob("examples/*/[!.]*/*.py"),
]
ANY_FLAG = flags(TRACEJURY, deep=True).union(
    ["--allowed-hosts", "--backend-store-uri"],
    *(re.findall(r'"(--[a-z-]+)"', each.read_text(encoding="utf-8")) for each in SCRIPTS),
)


def unknown_words(line):
    command, words = TRACEJURY, line.split()
    while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    return [each for each in re.findall(r"(?<![\w-])--[a-z][a-z-]*", line) if each not in flags(command)]


def wrong_commands(text):
    """Prose may leave out the program's name, as in `run --force`, or give a flag alone."""
    blocks = [body for _, language, body in FENCE.findall(text) if language in ("sh", "console", "bash")]
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    for span in (" ".join(each.split()) for each in SPAN.findall(FENCE.sub("", text))):
        if span.startswith("--") and re.split("[ =]", span)[0] not in ANY_FLAG:
            yield span
        lines.append(f"tracejury {span}" if span.split()[0] in TRACEJURY.commands and " --" in span else span)
    for line in lines:
        unquoted = re.sub(r"""'[^']*'|"[^"]*"|(^| )#.*""", " X", line)
        for call in CALL.findall(unquoted.strip()):
            yield from (f"{word} in: {line.strip()}" for word in unknown_words(call))


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_names_only_links_commands_and_flags_that_exist(page):
    assert [*broken_links(page), *wrong_commands(page.read_text(encoding="utf-8"))] == []


def test_a_missing_file_or_anchor_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `run`\n```sh\n# note\n```\n[a](#the-run) [b](a.md#note) ![c](c.png) [d](https://d)"
    )
    assert list(broken_links(page)) == ["a.md#note", "c.png"]


@pytest.mark.parametrize(
    "text",
    [
        "`tracejury scoar`",
        "`tracejury golden runn`",
        "`report --dry-run`",
        "`--no-such-flag`",
        "```sh\nA=1 tracejury run \\\n  --dry\n```",
        "```sh\ncd x && .venv/bin/tracejury problems show 3 --force\n```",
    ],
)
def test_a_wrong_command_or_flag_is_found(text):
    assert len(list(wrong_commands(text))) == 1
