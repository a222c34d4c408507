"""The one tool: a keyword search of the corpus."""

import json
import re
import sqlite3
from collections.abc import Awaitable, Callable

import mlflow
import yaml
from spec import Search

# A weight and not a filter, because a question about the past still needs the archive.
DEMOTED = 0.5

# bm25() is negative, and lower is better.
RANKED = """
    SELECT id, status, text FROM pages WHERE pages MATCH ?
    ORDER BY bm25(pages) * CASE status WHEN 'active' THEN 1 ELSE ? END, id LIMIT ?
"""


def search_tool(settings: Search) -> Callable[[str], Awaitable[str]]:
    index = sqlite3.connect(":memory:")
    index.row_factory = sqlite3.Row
    index.execute(
        "CREATE VIRTUAL TABLE pages USING fts5(id UNINDEXED, status UNINDEXED, text, tokenize=porter)"
    )
    for status, pages in yaml.safe_load(settings.corpus.read_bytes()).items():
        index.executemany("INSERT INTO pages VALUES (?, ?, ?)", [(k, status, v) for k, v in pages.items()])
    weight = DEMOTED if settings.demote_inactive else 1

    # Async, because AutoGen runs a plain function in a thread, where its span would leave the trace.
    @mlflow.trace(span_type="TOOL")
    async def search(query: str) -> str:
        """Searches the wiki by keywords, and returns the best pages first."""
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        found = index.execute(RANKED, (words, weight, settings.results)) if words else []
        return json.dumps([dict(page) for page in found], ensure_ascii=False)

    return search
