"""From messages to history, steps and turns."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from tracejury.formats.chat.answers import delivers_answer
from tracejury.formats.chat.message import Chat, as_text
from tracejury.hangul import composed
from tracejury.turn import Message, Step, Turn


def split_turns(chats: Sequence[Chat], conversation_id: str | None = None) -> Iterator[Turn]:
    """A turn runs from a user message to the last assistant text before the next user message."""
    starts = [index for index, chat in enumerate(chats) if chat.role == "user"]
    if not starts:
        return
    history = composed(history_of(chats[: starts[0]]))
    number, unread = 0, any(chat.unread for chat in chats[: starts[0]])
    for start, end in zip(starts, [*starts[1:], len(chats)], strict=True):
        said = chats[start + 1 : end]
        unread = unread or any(chat.unread for chat in chats[start:end])
        last = max((index for index, chat in enumerate(said) if chat.is_answer), default=None)
        if last is not None:
            number += 1
            answer = said[last]
            while last + 1 < len(said) and said[last + 1].role == "tool":  # replies to the answer's own calls
                last += 1
            turn = Turn(
                question=chats[start].text,
                answer=answer.text,
                history=tuple(history_of(chat for chat in said[:last] if chat.role == "system")),
                history_missing=unread,  # a part that was not understood may be the evidence
                steps=(*steps_of(said[: last + 1]), *closing_steps(answer)),
                conversation_id=conversation_id,
                number=number,
            )
            # A turn would compose the Hangul of all its history, which is done here once for all turns.
            yield turn.model_copy(update={"history": (*history, *turn.history)})
        history += composed(history_of(chats[start:end]))


def turns_before(history: Iterable[Message]) -> int:
    count, asked = 0, False
    for message in history:
        if message.role == "user":
            asked = True
        elif message.role == "assistant" and asked:
            count, asked = count + 1, False
    return count


def history_of(chats: Iterable[Chat]) -> list[Message]:
    history = []
    tools: dict[str | None, str] = {}
    for chat in chats:
        tools.update((call.id, call.name) for call in chat.calls)
        if chat.role == "tool":
            name = chat.name or tools.get(chat.call_id)
            history.append(Message(role="tool", content=as_text(chat.result), name=name))
        elif chat.text.strip():
            history.append(Message(role=chat.role, content=chat.text, name=chat.name))
    return history


def steps_of(chats: Iterable[Chat]) -> list[Step]:
    """Every call gets an id of its own: models reuse ids and logs drop them, and a result needs its call."""
    steps: list[Step] = []
    waiting = _Waiting()
    for chat in chats:
        if chat.role == "assistant":
            steps.append(Step(kind="generation", content=chat.text, agent=chat.name))
            steps += [waiting.add(call.id, call.name, call.arguments, chat.name) for call in chat.calls]
        elif chat.role == "tool":
            if (call := waiting.take(chat)) is None:
                steps.append(waiting.add(chat.call_id, chat.name or "", None, None))
                call = waiting.take(chat) or steps[-1]
            result = {"kind": "tool_result", "content": chat.result, "error": chat.error}
            steps.append(call.model_copy(update=result | {"from_model": delivers_answer(call.name)}))
    return steps


def closing_steps(answer: Chat) -> list[Step]:
    cited = dict.fromkeys(answer.citations)
    return [
        *(Step(kind="citation", name=each.source, content=each.quote) for each in cited),
        Step(kind="response", content=answer.text),
    ]


class _Waiting:
    """Calls that have no result yet, found by id, else by tool name, else oldest first."""

    def __init__(self) -> None:
        self._queues: defaultdict[tuple[str, str | None], deque[Step]] = defaultdict(deque)
        self._answered: dict[str | None, bool] = {}

    def add(self, given_id: str | None, name: str, arguments: object, agent: str | None) -> Step:
        call_id = given_id or "call"
        while call_id in self._answered or call_id == "call":
            call_id += f"-{len(self._answered) + 1}"
        self._answered[call_id] = False
        step = Step(kind="tool_call", name=name, content=arguments, call_id=call_id, agent=agent)
        for key in (("id", given_id), ("name", name), ("any", None)):
            self._queues[key].append(step)
        return step

    def take(self, reply: Chat) -> Step | None:
        keys = [("id", reply.call_id)] if reply.call_id else []
        for key in (*keys, ("name", reply.name) if reply.name else ("any", None)):
            queue = self._queues[key]
            while queue:
                step = queue.popleft()
                if not self._answered[step.call_id]:
                    self._answered[step.call_id] = True
                    return step
        return None
