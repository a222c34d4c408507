"""What came before the question: the system prompt, earlier turns and the turn's place among them."""

import re
from typing import Any

from tracejury.formats.chat.message import Chat, decoded, first, label, prose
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
_KEPT_BY_PROVIDER = ("previous_response_id", "conversation", "previous_interaction_id", "cached_content")
_NUMBER = (TURN_TAG, "turn", "turn_number")


def split_at_question(chats: list[Chat], question: str) -> tuple[list[Chat], list[Chat]]:
    """The messages of earlier turns, and this turn's after the question."""
    asked = [index for index, chat in enumerate(chats) if chat.role == "user"]
    if not asked:
        return [], chats
    # Prompt templates wrap the question in more text.
    holding = [index for index in asked if question in chats[index].text]
    same = [index for index in holding if chats[index].text == question]
    if holding:
        place = asked[-1] if holding[-1] == asked[-1] else (same or holding)[-1]
        return chats[:place], chats[place + 1 :]
    return [], chats[asked[-1] + 1 :]


def history_in(exchange: Exchange, calls: list[Generation], has_tools: bool) -> list[Message]:
    asked, question = exchange.asked_at, exchange.question
    answer = exchange.answer.text if exchange.answer else ""
    own = [call for call in calls if not call.node.in_tool]
    threads = [asked.heard, asked.said, *(call.node.heard for call in own)]
    given = messages_in(first(asked.inputs, "chat_history", "history"))
    befores = [given, *(split_at_question(chats, question)[0] for chats in threads)]
    earlier = max(([chat for chat in chats if chat.role != "system"] for chats in befores), key=len)

    prompts = [chat.text for chat in (*given, *asked.heard, *asked.said) if chat.role == "system"]
    drafted = False
    for call in own:
        # A reviewer's prompt quotes the draft, and the agent's own words are no evidence for themselves.
        heard = [chat.text for chat in call.node.heard if chat.role == "system"]
        prompts += [text for text in heard if not (drafted and answer in text)]
        drafted = drafted or answer in call.text
    if own and not has_tools:  # documents fetched without a span show only in the filled-in template
        filled = next((chat.text for chat in reversed(own[0].node.heard) if chat.role == "user"), "")
        prompts += [filled] if question in filled and filled != question else []
    return history_of([*(Chat("system", text) for text in dict.fromkeys(prompts)), *earlier])


def history_missing(calls: list[Generation]) -> bool:
    """Whether the turn's first request pointed to earlier messages that the provider keeps.

    A request that was logged without its tool results leaves the same doubt about the evidence.
    """
    if any(call.node.omits_messages for call in calls):
        return True
    node = next((call.node for call in calls if not call.node.in_tool), None)
    for each in (node, *(above for above in node.above() if above.is_model)) if node else ():
        sides = (each.inputs, first(each.inputs, "config"), decoded(each.outputs), each.span.attributes)
        for place in (*sides, each.get("llm.invocation_parameters", "invocation_params")):
            values = (first(place, name) for name in _KEPT_BY_PROVIDER)
            # A client logs the arguments that were left out as printed objects.
            if any(prose(first(value, "id") or value) not in (None, "NOT_GIVEN") for value in values):
                return True
    return False


def conversation_id(info: TraceInfo, tree: Tree, exchange: Exchange) -> str | None:
    inputs = exchange.asked_at.inputs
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
