"""How well free text is grouped into problems: `python -m benchmarks.grouping FILE`.

FILE is a transcript file whose rows have a `label`. The threshold was chosen on the even rows, so the odd
rows are the measure. Each half is grouped at once, and as if it had arrived over ten days.
"""

import json
import random
import sys
from collections import Counter
from math import comb
from pathlib import Path

from tracejury_reporter.problems.grouping import ALIKE, Text, group


def grouped(texts, days, alike=ALIKE):
    """The group of each text that is in one, by its position."""
    groups, size = {}, -(-len(texts) // days)
    for end in range(size, len(texts) + size, size):
        loose = [each for each in range(min(end, len(texts))) if each not in groups]
        found = group(
            [texts[each] for each in loose], [(name, texts[at]) for at, name in groups.items()], alike
        )
        for name, members in (*found.joined.items(), *((loose[min(each)], each) for each in found.new)):
            groups |= {loose[position]: name for position in members}
    return groups


def pairwise(groups, labels):
    """Precision and F1 of the pairs that were joined."""

    def pairs(keys):
        return sum(comb(count, 2) for count in Counter(keys).values())

    right, joined = pairs((name, labels[at]) for at, name in groups.items()), pairs(groups.values())
    return right / max(joined, 1), 2 * right / (joined + pairs(labels))


def halves(path):
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    for name, half in (("even", rows[::2]), ("odd", rows[1::2])):
        random.Random(0).shuffle(half)
        yield name, [Text("", row["messages"][0]["content"]) for row in half], [row["label"] for row in half]


if __name__ == "__main__":
    for name, texts, labels in halves(sys.argv[1]):
        for days in (1, 10):
            precision, f1 = pairwise(grouped(texts, days), labels)
            print(f"{name} rows over {days:2} days: precision {precision:.2f}, F1 {f1:.2f}")
