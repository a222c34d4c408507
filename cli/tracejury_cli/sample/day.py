"""A day's conversations with the sample agent."""

import json
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from tracejury.turn import Turn
from tracejury_cli.sample.agent import answer


class Thumb(NamedTuple):
    liked: bool
    reason: str | None = None


class Exchange(NamedTuple):
    turn: Turn
    thumb: Thumb | None


def a_day(careful: bool = False) -> Iterator[Exchange]:
    """Asks every question in day.jsonl, which holds a conversation to a line.

    The thumbs were written for the flawed answers, so the careful agent gets none.
    """
    lines = files(__package__).joinpath("day.jsonl").read_text("utf-8").splitlines()
    for number, line in enumerate(lines, 1):
        messages = []
        for question in json.loads(line):
            messages.append({"role": "user", "content": question["ask"]})
            turn = answer(messages, careful).model_copy(update={"conversation_id": f"sample-{number:02}"})
            messages.append({"role": "assistant", "content": turn.answer})
            rated = "liked" in question and not careful
            yield Exchange(turn, Thumb(question["liked"], question.get("reason")) if rated else None)
