"""What a team's returned messages add to its spans: who spoke, and why it stopped."""

from collections import defaultdict, deque

from tracejury.formats.chat.message import Chat, decoded, label
from tracejury.formats.exchange import Exchange
from tracejury.formats.generations import Generation
from tracejury.formats.tree import Tree


def name_speakers(tree: Tree, exchange: Exchange, calls: list[Generation]) -> None:
    """AutoGen logs model calls with no agent span above them, so each reply is found among the messages."""
    team = exchange.asked_at
    spoken = [chat for chat in team.said if chat.role == "assistant" and chat.name]
    if len({chat.name for chat in spoken}) < 2:
        return
    speakers: defaultdict[str | None, deque[str | None]] = defaultdict(deque)
    for chat in spoken:
        speakers[_mark(chat)].append(chat.name)
    whole = team.agent
    for node in tree.nodes:
        if node.agent == whole:  # a span around the whole team names none of its members
            node.agent = None
    for call in calls:
        named = (speakers[mark].popleft() for mark in map(_mark, call.reply) if mark and speakers[mark])
        call.node.agent = call.node.agent or next(named, None)


def _mark(chat: Chat) -> str | None:
    return chat.calls[0].id if chat.calls else chat.text.strip()


def stop_reason(exchange: Exchange) -> str | None:
    """A model's own stop reason is about one reply, and not about the agent's loop."""
    around = (node for node in (exchange.answered_at, *exchange.answered_at.above()) if not node.is_model)
    return next(filter(None, (label(decoded(node.outputs), "stop_reason") for node in around)), None)
