"""In a team: did each agent keep to its role, and did facts survive being handed on?"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tracejury.formats.chat.message import as_text
from tracejury.scorers.envelopes import decoded
from tracejury.scorers.grounding.answer import Answer
from tracejury.scorers.grounding.audit import audit
from tracejury.scorers.grounding.told import calls_by_id, is_hearsay
from tracejury.scorers.metrics.model import FailureClass, FailureEvent
from tracejury.scorers.metrics.process import acts
from tracejury.scorers.metrics.replies import cited_sources, repeats
from tracejury.scorers.metrics.retrieval import matches
from tracejury.turn import Message, Turn

_TRANSFER = re.compile(r"(?:transfer|hand_?off|delegate)_(?:back_)?to_(.+)", re.I)
_MESSAGES = 12  # the last ones: each is checked against all that came before it
_CHARACTERS = 10_000  # of a message
_READING = 500_000  # characters of evidence, over all the messages that are checked


class Share(NamedTuple):
    share: float | None
    events: list[FailureEvent]


def role_adherence(turn: Turn, agent_tools: Mapping[str, Sequence[str]]) -> Share:
    """The share of a team's agents that broke no rule of their role."""
    team = {step.agent for _, step in acts(turn)}
    if len(team) < 2:
        return Share(None, [])
    events = [
        FailureEvent(FailureClass.INTER_AGENT, rule, number, agent or "")
        for rule, number, agent in _breaches(turn, {_spelling(k): v for k, v in agent_tools.items()})
    ]
    return Share(1 - len({event.subject for event in events}) / len(team), events)


def _breaches(turn: Turn, allowed: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, int, str | None]]:
    done = acts(turn)
    last_act = {_spelling(step.agent): number for number, step in done}
    for number, step in done:
        if step.kind != "tool_call":
            continue
        if transfer := _TRANSFER.fullmatch(step.name):
            target = _spelling(transfer[1])
            # transfer_to_savings(amount) moves money, not the conversation.
            is_agent = target in last_act or target in allowed or not decoded(step.content)
            others = ((n, each.agent) for n, each in done if n > number and each.agent != step.agent)
            if is_agent and last_act.get(target, 0) < number and (instead := next(others, None)):
                yield "ignored_handoff", *instead
        elif (tools := allowed.get(_spelling(step.agent))) is not None and not matches(step.name, tools):
            yield "out_of_role_tool", number, step.agent
    for number, first, again in repeats(turn):
        if first.agent and again.agent not in (None, first.agent) and not _TRANSFER.fullmatch(again.name):
            yield "redone_work", number, again.agent


def information_fidelity(turn: Turn) -> Share:
    """Of the figures and sources that agents stated after a hand-off, the share that they had been given."""
    done = acts(turn)
    said = [(n, step) for n, step in done if step.kind == "generation" and as_text(step.content).strip()]
    if len({step.agent for _, step in done}) < 2:
        return Share(None, [])
    facts, events, calls = 0, [], calls_by_id(turn)
    evidence = sum(len(each.content) for each in turn.history)
    evidence += sum(len(as_text(each.content)) for each in turn.steps)
    for number, step in said[-min(_MESSAGES, 1 + _READING // (evidence + 1)) :]:
        if not any(n < number and other.agent != step.agent for n, other in done):
            continue
        # An agent is right to pass on what it was told, so a mistake counts once, where it was made.
        told = [Message(role="tool", content=as_text(other.content)) for n, other in said if n < number]
        replies = (each for each in turn.steps[:number] if each.kind == "tool_result")
        relayed = (each for each in replies if is_hearsay(each, calls.get(each.call_id)))
        told += [Message(role="tool", content=as_text(each.content)) for each in relayed]
        heard = Turn(
            question=turn.question,
            answer=as_text(step.content)[:_CHARACTERS],
            history=(*turn.history, *told),
            steps=turn.steps[:number],
        )
        answer = Answer(heard.answer)
        figures = audit(heard, answer) if answer.claims else []
        cited, dangling = cited_sources(heard)
        if dangling is None:  # a tool's reply is missing, so what the agent was given is unknown
            break
        altered = [each.text for each in figures if not each.supported] + dangling
        facts += len(figures) + cited
        events += [FailureEvent(FailureClass.INTER_AGENT, "altered_fact", number, step.agent or "")] * len(
            altered
        )
    return Share(1 - len(events) / facts if facts else None, list(dict.fromkeys(events)))


def _spelling(agent: str | None) -> str:
    """The Agents SDK hands over to "Billing Agent" by transfer_to_billing_agent."""
    return re.sub(r"[\W_]+", "", (agent or "").casefold())
