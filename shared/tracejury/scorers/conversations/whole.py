"""A conversation, put together from the turns that are at hand."""

from collections.abc import Sequence

from tracejury.turn import Message, Turn

MAX_TURNS = 200
NO_ANSWER = "[the agent ended in an error, with no answer]"
_SPOKEN = ("user", "assistant")
_SAME = 200  # characters, because a history keeps only the start of a long message


class Conversation(Turn):
    """Its last turn, with all earlier ones as the history and the steps of all."""

    turns: tuple[Turn, ...]  # in order, each without its history
    missing: int = 0  # turns that are known to have taken place, and whose text we lack

    @classmethod
    def of(cls, given: Sequence[Turn | None]) -> "Conversation":
        """None stands for a turn whose text is gone. Gaps are filled from the next turn's history."""
        turns: list[Turn] = []
        missing = gap = 0
        for turn in given:
            if turn is None:
                gap += 1
                continue
            gap = max(gap, (turn.number or 0) - len(turns) - missing - 1)
            if gap or not turns:
                found, is_all = _since(turns[-1] if turns else None, exchanges(turn.history), gap)
                turns += found
                missing += 0 if is_all else max(gap - len(found), 0)
            turns.append(turn.model_copy(update={"history": (), "answer": turn.answer or NO_ANSWER}))
            gap, last = 0, turn
        history = [each for each in last.history if each.role not in _SPOKEN]
        for turn in turns[:-1]:
            history += [Message(role="user", content=turn.question)]
            history += [Message(role="assistant", content=turn.answer)]
        steps = [
            step.model_copy(update={"call_id": f"{number}/{step.call_id}"})
            for number, turn in enumerate(turns)
            for step in turn.steps
        ]
        whole = {"history": history, "steps": steps, "turns": turns, "missing": missing}
        return cls.model_validate(dict(turns[-1]) | whole)

    @classmethod
    def ending_in(cls, turn: Turn) -> "Conversation":
        """Of a turn whose history holds all that came before."""
        turns = [*exchanges(turn.history), turn.model_copy(update={"history": ()})]
        return cls.model_validate(dict(turn) | {"turns": turns})

    @property
    def length(self) -> int:
        return len(self.turns) + self.missing


def exchanges(history: Sequence[Message]) -> list[Turn]:
    """Messages that one side sent in a row are joined."""
    pairs: list[tuple[list[str], list[str]]] = []
    for message in history:
        if message.role == "user" and message.content:
            if not pairs or pairs[-1][1]:
                pairs.append(([], []))
            pairs[-1][0].append(message.content)
        elif message.role == "assistant" and message.content and pairs:
            pairs[-1][1].append(message.content)
    return [Turn(question="\n".join(asked), answer="\n".join(said)) for asked, said in pairs if said]


def _since(known: Turn | None, earlier: list[Turn], gap: int) -> tuple[list[Turn], bool]:
    """Those of the earlier turns that follow the known one, and whether they reach back to it."""
    if known is None:
        return earlier, False
    for place in reversed(range(len(earlier))):
        if (
            known.question[:_SAME] in earlier[place].question
            and known.answer[:_SAME] in earlier[place].answer
        ):
            return earlier[place + 1 :], True
    return earlier[-gap:], False
