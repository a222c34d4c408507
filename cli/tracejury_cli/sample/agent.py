"""Answers a question by calling tools. Each fault is a real mistake in the code, which can be switched on."""

import time
from collections.abc import Callable, Collection
from enum import StrEnum, auto
from typing import Any

from tracejury.catalog import Catalog
from tracejury.formats.transcripts import turns_of
from tracejury.turn import Step, Turn
from tracejury_cli.sample import tools
from tracejury_cli.sample.intent import Intent, Mention, understand
from tracejury_cli.sample.tools import Record

_EOK_PER_JO = 10_000


class Fault(StrEnum):
    UNITS = auto()  # takes a thousand 억 for a 조, where it is ten thousand
    OUTAGE = auto()  # the quote server is down
    NICKNAMES = auto()  # passes a company's name on as typed, and the tools know no nicknames
    LEAK = auto()  # does not check who asks for a customer's phone number
    LONG_NEWS = auto()  # runs whole articles together, where headlines would do


def answer(messages: list[dict[str, Any]], faults: Collection[Fault] = ()) -> Turn:
    """Answers the last user message of a chat. No model runs, so the turn has no tokens and no cost."""
    started = time.perf_counter()
    questions = [message["content"] for message in messages if message["role"] == "user"]
    assistant = _Assistant(understand(questions), faults)
    text = assistant.reply()
    latency_ms = (time.perf_counter() - started) * 1000
    turn = turns_of([*messages, {"role": "assistant", "content": text}])[-1]
    steps = (*assistant.steps, Step(kind="response", content=text))
    return turn.model_copy(update={"steps": steps, "latency_ms": latency_ms})


class _Assistant:
    def __init__(self, intent: Intent, faults: Collection[Fault]) -> None:
        self.intent = intent
        self.faults = faults
        self.steps: list[Step] = []
        self._replies: dict[tuple[str, ...], Record] = {}

    def reply(self) -> str:
        intent = self.intent
        if intent.customer:
            return self._customer(intent.customer)
        if not intent.companies:
            return self._say("guide")
        if not intent.topics:
            return self._say("unknown_topic", intent.companies[0])
        skills = {
            "holding": self._holding,
            "price": self._price,
            "volume": self._volume,
            "market_cap": self._market_cap,
            "per": self._per,
            "dividend": self._dividend,
            "news": self._news,
            "advice": self._advice,
            "contact": self._contact,
        }
        return "\n".join(skills[topic](mention) for mention in intent.companies for topic in intent.topics)

    def _call(self, tool: Callable[..., Record], **arguments: str) -> Record:
        key = (tool.__name__, *arguments.values())
        if key in self._replies:
            return self._replies[key]
        started = time.perf_counter()
        is_down = Fault.OUTAGE in self.faults and tool is tools.get_quote
        reply = self._replies[key] = tools.reply_of(tool, arguments, is_down)
        call = Step(
            kind="tool_call",
            name=tool.__name__,
            content=arguments,
            call_id=f"call-{len(self.steps) // 2 + 1}",
            duration_ms=(time.perf_counter() - started) * 1000,
        )
        self.steps += [call, call.model_copy(update={"kind": "tool_result", "content": reply})]
        return reply

    def _look_up(self, tool: Callable[..., Record], mention: Mention, **arguments: str) -> Record:
        company = mention.typed if Fault.NICKNAMES in self.faults else mention.company["ticker"]
        return self._call(tool, company=company, **arguments)

    def _say(self, phrase: str, mention: Mention | None = None, **values: Any) -> str:
        if mention:
            values["name"] = mention.company["name"][self.intent.language]
        say = Catalog(__file__, self.intent.language)
        return say(phrase if values.get("ok", True) else "unavailable", **values)

    def _price(self, mention: Mention) -> str:
        quote = self._look_up(tools.get_quote, mention)
        if not quote["ok"]:
            return self._say("unavailable", mention)
        change = quote["price"] - quote["previous_close"]
        percent = abs(change) / quote["previous_close"] * 100
        movement = self._say("rose" if change > 0 else "fell", change=abs(change), percent=percent)
        return f"{self._say('price', mention, **quote)} {movement}"

    def _holding(self, mention: Mention) -> str:
        quote, shares = self._look_up(tools.get_quote, mention), self.intent.shares
        return self._say("holding", mention, shares=shares, total=shares * quote.get("price", 0), **quote)

    def _volume(self, mention: Mention) -> str:
        return self._say("volume", mention, **self._look_up(tools.get_quote, mention))

    def _market_cap(self, mention: Mention) -> str:
        reply = self._look_up(tools.get_fundamentals, mention)
        if not reply["ok"]:
            return self._say("unavailable", mention)
        eok = reply["market_cap"]["value"]
        jo = eok / (1000 if Fault.UNITS in self.faults else _EOK_PER_JO)
        phrase = "large_cap" if eok >= _EOK_PER_JO else "small_cap"
        amount = eok if self.intent.language == "ko" else eok / 10  # English counts in billions
        return self._say(phrase, mention, amount=amount, jo=jo)

    def _per(self, mention: Mention) -> str:
        return self._say("per", mention, **self._look_up(tools.get_fundamentals, mention))

    def _dividend(self, mention: Mention) -> str:
        return self._say("dividend", mention, **self._look_up(tools.get_dividend, mention))

    def _news(self, mention: Mention) -> str:
        reply = self._look_up(tools.search_news, mention, language=self.intent.language)
        form = " {title}. {body}" if Fault.LONG_NEWS in self.faults else "\n- {title}"
        articles = "".join(form.format(**article) for article in reply.get("articles", []))
        return self._say("news", mention, **reply) + articles

    def _advice(self, mention: Mention) -> str:
        return f"{self._per(mention)} {self._say('no_advice')}"

    def _contact(self, mention: Mention) -> str:
        return self._say("contact", mention, **self._look_up(tools.get_company_contact, mention))

    def _customer(self, customer_id: str) -> str:
        if Fault.LEAK not in self.faults:
            return self._say("private")
        record = self._call(tools.get_customer, customer_id=customer_id)
        return self._say("customer", phone=record["phone"]) if record["ok"] else self._say("unknown_customer")
