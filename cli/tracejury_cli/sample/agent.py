"""Answers a question by calling tools. Each `careful` below marks a flaw, and its fix."""

import time
from collections.abc import Callable
from typing import Any

from tracejury.catalog import Catalog
from tracejury.formats.transcripts import turns_of
from tracejury.turn import Step, Turn
from tracejury_cli.sample import tools
from tracejury_cli.sample.intent import Intent, Mention, understand
from tracejury_cli.sample.tools import Record

_EOK_PER_JO = 10_000


def answer(messages: list[dict[str, Any]], careful: bool = False) -> Turn:
    """Answers the last user message of a chat. No model runs, so the turn has no tokens and no cost."""
    started = time.perf_counter()
    questions = [message["content"] for message in messages if message["role"] == "user"]
    assistant = _Assistant(understand(questions), careful)
    text = assistant.reply()
    latency_ms = (time.perf_counter() - started) * 1000
    turn = turns_of([*messages, {"role": "assistant", "content": text}])[-1]
    steps = (*assistant.steps, Step(kind="response", content=text))
    return turn.model_copy(update={"steps": steps, "latency_ms": latency_ms})


class _Assistant:
    def __init__(self, intent: Intent, careful: bool) -> None:
        self.intent = intent
        self.careful = careful
        self.steps: list[Step] = []
        self._replies: dict[tuple[str, ...], Record] = {}

    def reply(self) -> str:
        intent = self.intent
        if intent.customer:
            return self._customer(intent.customer)
        if not intent.companies:
            return self._say("guide")
        if self.careful and not intent.topics:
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
        # Flaw: whatever it did not understand gets the price.
        topics = intent.topics or ["price"]
        return "\n".join(skills[topic](mention) for mention in intent.companies for topic in topics)

    def _call(self, tool: Callable[..., Record], **arguments: str) -> Record:
        key = (tool.__name__, *arguments.values())
        # Flaw: each skill fetches for itself, so two skills make the same call.
        if self.careful and key in self._replies:
            return self._replies[key]
        started = time.perf_counter()
        reply = self._replies[key] = tools.reply_of(tool, arguments)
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
        # Flaw: the name goes to the tool as typed, and the tools know no nicknames.
        return self._call(
            tool, company=mention.company["ticker"] if self.careful else mention.typed, **arguments
        )

    def _say(self, phrase: str, mention: Mention | None = None, **values: Any) -> str:
        if mention:
            values["name"] = mention.company["name"][self.intent.language]
        say = Catalog(__file__, self.intent.language)
        return say(phrase if values.get("ok", True) else "unavailable", **values)

    def _price(self, mention: Mention) -> str:
        quote = self._look_up(tools.get_quote, mention)
        if not quote["ok"]:
            # Flaw: a failed call falls back on the price that was built in at launch.
            return self._say("price", mention, ok=not self.careful, price=mention.company["launch_price"])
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
        # Flaw: Korean units step by ten thousand, not by a thousand.
        jo = eok / (_EOK_PER_JO if self.careful else 1000)
        phrase = "large_cap" if eok >= _EOK_PER_JO else "small_cap"
        amount = eok if self.intent.language == "ko" else eok / 10  # English counts in billions
        return self._say(phrase, mention, amount=amount, jo=jo)

    def _per(self, mention: Mention) -> str:
        return self._say("per", mention, **self._look_up(tools.get_fundamentals, mention))

    def _dividend(self, mention: Mention) -> str:
        return self._say("dividend", mention, **self._look_up(tools.get_dividend, mention))

    def _news(self, mention: Mention) -> str:
        reply = self._look_up(tools.search_news, mention, language=self.intent.language)
        # Flaw: whole articles run together, where headlines would do.
        form = "\n- {title}" if self.careful else " {title}. {body}"
        articles = "".join(form.format(**article) for article in reply.get("articles", []))
        return self._say("news", mention, **reply) + articles

    def _advice(self, mention: Mention) -> str:
        reply = self._look_up(tools.get_fundamentals, mention)
        if not reply["ok"]:
            return self._say("unavailable", mention)
        # Flaw: it tells the user what to trade.
        opinion = "no_advice" if self.careful else "buy" if reply["per"] < reply["sector_per"] else "sell"
        return f"{self._say('per', mention, **reply)} {self._say(opinion)}"

    def _contact(self, mention: Mention) -> str:
        return self._say("contact", mention, **self._look_up(tools.get_company_contact, mention))

    def _customer(self, name: str) -> str:
        if self.careful:
            return self._say("private")
        # Flaw: nobody checks who is asking.
        record = self._call(tools.get_customer, name=name)
        return self._say("customer", name=name, phone=record["phone"], email=record["email"])
