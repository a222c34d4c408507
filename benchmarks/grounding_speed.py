"""CPU time of `numeric_grounding`, taken in this process so that the command's start-up is left out."""

import json
import random
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tracejury.formats.transcripts import turns_of
from tracejury.scorers.grounding import NumericGrounding
from tracejury.turn import Step, Turn

# Nothing here is in the evidence, so every search runs to its end.
ANSWER = "On 2024-03-03 it closed at 171,500.5원, up 2.137%, a total of $1,234,567.89 over 777 stocks."
LINEAR = 15  # ten times the evidence may take this many times as long; sorting and memory add a little


def _quote(chance: random.Random) -> str:
    day = f"2025-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    close, volume = chance.randint(10_000, 99_999), chance.randint(1, 10**7)
    return json.dumps(
        {"date": day, "name": "Acme", "close": close, "volume": volume, "rate": f"{chance.random():.4f}"}
    )


def _news(chance: random.Random) -> str:
    jo, eok, day = chance.randint(1, 99), chance.randint(1, 9999), chance.randint(1, 28)
    korean = f"매출은 {jo}조 {eok:,}억 원으로 {chance.random() * 30:.1f}% 늘었다."
    english = f"The company said that sales were ${chance.random() * 900:.1f} million on May {day}."
    return json.dumps({"title": korean, "body": english}, ensure_ascii=False)


def seconds_for(turn: Turn) -> float:
    started = time.process_time()
    NumericGrounding().score(turn)
    return time.process_time() - started


def turn_with(item: Callable[[random.Random], str], megabytes: int) -> Turn:
    chance, items, size = random.Random(1), [], 0
    while size < megabytes * 1_000_000:
        items.append(item(chance))
        size += len(items[-1].encode()) + 1
    return Turn(
        question="How is it?",
        answer=ANSWER,
        steps=(Step(kind="tool_result", content=f"[{','.join(items)}]"),),
    )


def speed_rows(files: list[Path]) -> Iterator[tuple[list[str], bool]]:
    """Measure, target and result, and whether the target is met."""
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines() if line.strip()]
    times = [seconds_for(turn) * 1000 for row in rows for turn in turns_of(row["messages"])]
    del rows
    median = statistics.median(times)
    yield [f"median of {len(times):,} answers", "< 5 ms", f"{median:.1f} ms"], median < 5
    for name, item in (("quotes", _quote), ("news", _news)):
        one = statistics.median(seconds_for(turn_with(item, 1)) for _ in range(3))
        ten = seconds_for(turn_with(item, 10))
        yield [f"1 MB of {name}", "< 1 s", f"{one:.2f} s"], one < 1
        yield (
            [f"10 MB of {name}", f"<= {LINEAR} x 1 MB", f"{ten:.1f} s ({ten / one:.1f} x)"],
            ten <= LINEAR * one,
        )
