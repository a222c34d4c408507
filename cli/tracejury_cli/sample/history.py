"""Three weeks in the sample agent's life: which faults it had on which day, and who asked it what."""

import tomllib
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from importlib.resources import files
from itertools import cycle
from random import Random
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from tracejury.days import bounds_ms
from tracejury.turn import Turn
from tracejury_cli.sample.agent import Fault, answer
from tracejury_cli.sample.tools import market

DAYS = 21  # counted from 1, so this one is the last
FIXED_ON = 7  # the day that began with the nicknames and the leak fixed
_OUTAGE_ON = 16
_CANARY_ON = 17  # the first day of prompt v2, which everybody gets on the last
_FAULTY_ON: dict[Fault, Collection[int]] = {
    Fault.NICKNAMES: range(1, FIXED_ON),
    Fault.LEAK: [*range(1, FIXED_ON), DAYS - 1, DAYS],
    Fault.OUTAGE: [_OUTAGE_ON],
    Fault.LONG_NEWS: range(1, DAYS + 1),
}
# Dealt in turn and not drawn, so that even a quiet Sunday has some of each.
_TOPICS = ("market_cap", "price", "customer", "market_cap", "nickname", "other", "market_cap", "news")
# On these days one topic is in the news, and takes every second conversation.
_IN_THE_NEWS = {_OUTAGE_ON: "price", DAYS: "market_cap"}
_USERS = {"ko": range(1, 61), "en": range(61, 91)}
_OPEN_HOURS, _HOUR_MS = (8, 20), 3_600_000


class Thumb(NamedTuple):
    liked: bool
    reason: str | None = None


class Exchange(NamedTuple):
    turn: Turn
    started_ms: int
    tags: dict[str, str]
    thumb: Thumb | None


def faults_on(number: int, prompt: str) -> set[Fault]:
    faults = {fault for fault, days in _FAULTY_ON.items() if number in days}
    return faults | {Fault.UNITS} if prompt == "v2" else faults


def latest(messages: list[dict[str, Any]]) -> Turn:
    """The agent as it ran on the last day."""
    return answer(messages, faults_on(DAYS, "v2"))


def day_numbered(number: int, last: date) -> date:
    return last - timedelta(days=DAYS - number)


def history(last: date, zone: ZoneInfo) -> Iterator[Exchange]:
    """Runs the agent on every question of the three weeks that end on that day."""
    users, topics, canary = _Users(), cycle(_TOPICS), cycle([True, False, False])
    for number in range(1, DAYS + 1):
        day = day_numbered(number, last)
        # Every trace costs the demo time, so traffic grows, and is highest where it has most to show.
        count = round((8 + 0.75 * number) * (0.65 if day.weekday() >= 5 else 1))
        opens, closes = (bounds_ms(day, zone)[0] + hour * _HOUR_MS for hour in _OPEN_HOURS)
        for place in range(count):
            started_ms = opens + int((closes - opens) * (place + users.random.random()) / count)
            in_canary = number >= _CANARY_ON and next(canary)
            prompt = "v2" if in_canary or number == DAYS else "v1"
            topic = _IN_THE_NEWS[number] if number in _IN_THE_NEWS and place % 2 else next(topics)
            yield from users.talk(f"chat-{number}-{place + 1}", topic, started_ms, prompt, number)


class _Users:
    def __init__(self) -> None:
        self.random = Random(1)
        self._words = tomllib.loads(files(__package__).joinpath("users.toml").read_text("utf-8"))
        self._languages = cycle(["ko", "ko", "en", "ko", "en"])

    def talk(self, chat: str, topic: str, started_ms: int, prompt: str, day: int) -> Iterator[Exchange]:
        language, faults, pick = next(self._languages), faults_on(day, prompt), self.random.choice
        tags = {"prompt_version": prompt, "user_id": f"user-{pick(_USERS[language])}"}
        names, messages = self._names(language), []
        for place, question in enumerate(pick(self._words["questions"][topic][language])):
            messages.append({"role": "user", "content": question.format(**names)})
            turn = answer(messages, faults).model_copy(update={"conversation_id": chat})
            spoilers = [each for each in faults if answer(messages, faults - {each}).answer != turn.answer]
            yield Exchange(turn, started_ms + place * 40_000, tags, self._thumb(turn, spoilers, language))
            messages.append({"role": "assistant", "content": turn.answer})

    def _names(self, language: str) -> dict[str, str]:
        pick, companies = self.random.choice, market()["companies"]
        nicknames = [name for each in companies for name in each["nicknames"]]
        return {
            "company": pick(companies)["name"][language],
            "large": pick([each for each in companies if each["market_cap"] >= 10_000])["name"][language],
            "nickname": pick([each for each in nicknames if each.isascii() == (language == "en")]),
            "customer": pick(market()["customers"])["customer_id"],
        }

    def _thumb(self, turn: Turn, spoilers: list[Fault], language: str) -> Thumb | None:
        """Users dislike some of the answers that a fault changed, and like a few of those that helped."""
        chance = self.random.random()
        if spoilers:
            reason = self.random.choice(self._words["reasons"][min(spoilers)][language])
            return Thumb(False, reason) if chance < 0.4 else None
        replies = [step.content for step in turn.steps if step.kind == "tool_result"]
        return Thumb(True) if chance < 0.3 and replies and all(each["ok"] for each in replies) else None
