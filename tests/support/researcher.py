"""A scripted model for examples/research-teams, speaking OpenAI's chat API on loopback.

It knows a few turns of phrase, and no fact or answer. It searches for each link of a question and believes
the first result that states it, whatever that page's status.

As a process: `python -m tests.support.researcher`.
"""

import json
import re
import threading
import time
import uuid
from typing import NamedTuple

from tests.support.agent import Response, StandInAgent


class Link(NamedTuple):
    asked: str  # how a question asks for it
    stated: str  # how a page states it
    value: str


LINKS = [
    Link(r"that runs?", "run by", r"Team \w+"),
    Link(r"first built", "first built by", r"Team \w+"),
    Link(r"leads?", "led by", r"@\w+"),
    Link(r"office", "works from the", r"\w+"),
    Link(r"budget", "budget of", r"\d+"),
    Link(r"suppliers?", "supplied by", r"\w+"),
    Link(r"town", "based in", r"\w+"),
]


class Missing(Exception):
    """Its argument is the search that would supply the fact."""


def subjects_of(question):
    return re.findall(r"(?<= )[A-Z]\w+", question)


def follow(question, subjects, pages):
    """Each subject's last value, and the facts that led there. `pages(query)` gives ids and texts."""
    asked = [(found.start(), link) for link in LINKS if (found := re.search(rf"\b{link.asked}\b", question))]
    values, facts = [], []
    for subject in subjects:
        for _, link in sorted(asked, reverse=True):  # "the lead of the team that runs X" is read backwards
            query, pattern = f"{subject} {link.stated}", rf"{subject}\b.*?{link.stated} ({link.value})"
            read = ((page, found[1]) for page, text in pages(query) if (found := re.match(pattern, text)))
            page, subject = next(read, (None, None))
            if page is None:
                raise Missing(query)
            facts.append(f"{query} {subject} [{page}]")
        values.append(subject)
    return values, facts


def conclusion(values, facts):
    answer = sum(map(int, values)) if all(map(str.isdigit, values)) else ", ".join(dict.fromkeys(values))
    return "\n".join([*facts, f"FINAL ANSWER: {answer}"])


def searched(messages):
    """By query, the pages that this agent's own searches returned."""
    calls = {call["id"]: call for each in messages for call in each.get("tool_calls") or []}
    return {
        json.loads(calls[each["tool_call_id"]]["function"]["arguments"])["query"]: [
            (page["id"], page["text"]) for page in json.loads(each["content"])
        ]
        for each in messages
        if each["role"] == "tool"
    }


def said_by(name, messages):
    return [each["content"] for each in messages if each.get("name", "").startswith(name)]


def search_or_report(role, prompt, question, messages):
    subjects, results = subjects_of(question), searched(messages)
    if orders := said_by("lead", messages):
        name = re.search(r"called (\w+)", prompt)[1]
        subjects = subjects_of(re.search(rf"{name}:.*", orders[-1])[0])
    try:
        values, facts = follow(question, subjects, lambda query: results.get(query, []))
    except Missing as missing:
        return f"I found nothing on {missing}." if str(missing) in results else {"query": str(missing)}
    return conclusion(values, facts) if role == "researcher" else "\n".join(facts) or "I was given no work."


def reply_to(messages, forgets_sources):
    """Text, or the arguments of a search."""
    prompt, question = messages[0]["content"], messages[1]["content"]
    role, subjects = re.match(r"You are the (\w+)", prompt)[1], subjects_of(question)
    if role in ("researcher", "searcher"):
        return search_or_report(role, prompt, question, messages)
    if role == "planner":
        return f"Follow each link of the question, from {' and '.join(subjects)}."
    reports = "\n".join(said_by("searcher", messages))
    reported = [(page, text) for text, page in re.findall(r"(.+) \[(.+)\]", reports)]
    try:
        values, facts = follow(question, subjects, lambda _: reported)
    except Missing as missing:
        if role != "lead":
            return f"No report says: {missing}."
        shares = {"searcher_a": subjects[::2], "searcher_b": subjects[1::2]}
        return "\n".join(f"{name}: follow {' and '.join(work) or 'nothing'}" for name, work in shares.items())
    if role == "lead":
        return "READY"
    if role == "critic":
        draft = said_by("writer", messages)[-1]
        return "APPROVE" if all(fact in draft for fact in facts) else "REVISE: a fact lacks its page."
    if role == "writer" and forgets_sources:
        facts = [fact.partition(" [")[0] for fact in facts]
    return conclusion(values, facts)


class ScriptedResearcher(StandInAgent):
    def __init__(self):
        super().__init__()
        self.script = self._complete
        self.delay = 0.0
        self.forgets_sources = False  # the writer does, which gives a critic something to find
        self.billed = []  # the tokens of each call

    def _complete(self, request):
        time.sleep(self.delay)
        reply = reply_to(request.body["messages"], self.forgets_sources)
        message, finish = {"role": "assistant", "content": reply}, "stop"
        if isinstance(reply, dict):
            function = {"name": "search", "arguments": json.dumps(reply)}
            call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            message, finish = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        read, written = (len(json.dumps(each)) // 4 for each in (request.body["messages"], reply))
        self.billed.append(read + written)
        return Response(
            {
                "id": f"chatcmpl-{request.number}",
                "object": "chat.completion",
                "created": int(time.time()),
                "model": request.body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": finish}],
                "usage": {
                    "prompt_tokens": read,
                    "completion_tokens": written,
                    "total_tokens": read + written,
                },
            }
        )


if __name__ == "__main__":
    with ScriptedResearcher() as server:
        print(server.url, flush=True)
        threading.Event().wait()
