"""What came before the question: the system prompt, earlier turns and the turn's place among them."""

import re
from typing import Any

from tracejury.formats.chat.message import Chat, decoded, first, label
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.chat.turns import history_of, turns_before
from tracejury.formats.exchange import Exchange
from tracejury.formats.generations import Generation
from tracejury.formats.tree import Tree
from tracejury.tracking.layout import TURN_TAG
from tracejury.tracking.trace import Trace, TraceInfo
from tracejury.turn import Message

_SESSION = ("mlflow.trace.session", "session.id", "gen_ai.conversation.id", "session_id", "conversation_id")
_USER = ("mlflow.trace.user", "user.id", "enduser.id", "user_id")  # mlflow.user is who runs the program
_NUMBER = (TURN_TAG, "turn", "turn_number")


def split_at_question(chats: list[Chat], question: str) -> tuple[list[Chat], list[Chat]]:
    """The messages of earlier turns, and this turn's after the question."""
    asked = [index for index, chat in enumerate(chats) if chat.role == "user"]
    if not asked:
        return [], chats
    # Prompt templates wrap the question in more text.
    last = chats[asked[-1]].text
    same = [index for index in asked if chats[index].text == question]
    if question in last or same:
        place = asked[-1] if question in last else same[-1]
        return chats[:place], chats[place + 1 :]
    return [], chats[asked[-1] + 1 :]


def history_in(exchange: Exchange, calls: list[Generation], has_tools: bool) -> list[Message]:
    asked, question = exchange.asked_at, exchange.question
    own = [call for call in calls if not call.node.in_tool]
    threads = [asked.heard, asked.said, *(call.node.heard for call in own)]
    given = messages_in(first(decoded(asked.span.inputs), "chat_history", "history"))
    befores = [given, *(split_at_question(chats, question)[0] for chats in threads)]
    earlier = max(([chat for chat in chats if chat.role != "system"] for chats in befores), key=len)

    prompts = [chat.text for chat in (*given, *asked.heard, *asked.said) if chat.role == "system"]
    drafted = False
    for call in own:
        # A reviewer's prompt quotes the draft, and the agent's own words are no evidence for themselves.
        heard = [chat.text for chat in call.node.heard if chat.role == "system"]
        prompts += [text for text in heard if not (drafted and exchange.answer.text in text)]
        drafted = drafted or exchange.answer.text in call.text
    if own and not has_tools:  # documents fetched without a span show only in the filled-in template
        filled = next((chat.text for chat in reversed(own[0].node.heard) if chat.role == "user"), "")
        prompts += [filled] if question in filled and filled != question else []
    return history_of([*(Chat("system", text) for text in dict.fromkeys(prompts)), *earlier])


def conversation_id(info: TraceInfo, tree: Tree, exchange: Exchange) -> str | None:
    inputs = decoded(exchange.asked_at.span.inputs)
    places = (info.metadata, info.tags, *(node.span.attributes for node in tree.nodes), inputs)
    return next(filter(None, (label(place, *_SESSION) for place in places)), None)


def origin(trace: Trace) -> dict[str, Any]:
    """The fields of a turn that say which trace it is, and whose."""
    places = (trace.info.metadata, trace.info.tags, *(span.attributes for span in trace.spans))
    user = next(filter(None, (label(place, *_USER) for place in places)), None)
    return {"trace_id": trace.info.id, "user": user, "tags": dict(trace.info.tags)}


def turn_number(info: TraceInfo, exchange: Exchange, history: list[Message]) -> int | None:
    """No earlier messages do not make a first turn: many agents do not log them."""
    for place in (info.metadata, info.tags, exchange.asked_at.span.attributes):
        if re.fullmatch(r"[1-9][0-9]{0,5}", stated := label(place, *_NUMBER) or ""):
            return int(stated)
    before = turns_before(history)
    return before + 1 if before else None
