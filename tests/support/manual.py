"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)


def examples(page, language):
    """The fenced blocks of one language in docs/PAGE.md."""
    found = FENCE.findall((ROOT / f"docs/{page}.md").read_text(encoding="utf-8"))
    return [re.sub(f"(?m)^{indent}", "", text) for indent, given, text in found if given == language]
