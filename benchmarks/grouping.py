"""How well free text is grouped into problems: `python -m benchmarks.grouping FILE`.

FILE is a transcript file whose rows have a `label`. Thresholds were chosen on the even rows of banking77, so
its odd rows are the measure. Each row becomes a dislike, filed at once and as if they came over ten days.
With TRACEJURY_EMBEDDING_MODEL and its address, they are grouped by that model: see embedding_server.py.
"""

import argparse
import json
import os
import random
import re
import tempfile
from collections import Counter
from math import comb
from pathlib import Path

from tests.support.problems import listed
from tests.support.record import Record
from tracejury.db.database import Database
from tracejury.settings import load_settings


def grouped(texts, days):
    """The problem of each text that is in one, by its position."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRACEJURY_HOME"] = home
        record, ids, size = Record(Database.open(load_settings())), [], -(-len(texts) // days)
        for start in range(0, len(texts), size):
            today = texts[start : start + size]
            ids += record.thumbs(record.answers(len(today), today.__getitem__), False)
            affected = listed(record).affected
    return {ids.index(trace_id): problem for problem, each in affected.items() for trace_id in each.days}


def pairwise(groups, labels):
    """Precision and F1 of the pairs that were joined."""

    def pairs(keys):
        return sum(comb(count, 2) for count in Counter(keys).values())

    right, joined = pairs((name, labels[at]) for at, name in groups.items()), pairs(groups.values())
    return right / max(joined, 1), 2 * right / (joined + pairs(labels))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", choices=["all", "even", "odd"], default="all")
    parser.add_argument("--containing", default="", help="a regular expression, such as [가-힣]")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text("utf-8").splitlines()]
    rows = {"all": rows, "even": rows[::2], "odd": rows[1::2]}[options.rows]
    rows = [each for each in rows if re.search(options.containing, each["messages"][0]["content"])]
    random.Random(0).shuffle(rows)
    for days in (1, 10):
        groups = grouped([each["messages"][0]["content"] for each in rows], days)
        precision, f1 = pairwise(groups, [each["label"] for each in rows])
        print(f"{len(rows)} rows over {days:2} days: precision {precision:.2f}, F1 {f1:.2f}")
