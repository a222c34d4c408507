"""What the tools' replies say of a turn: calls made twice, and sources that no tool gave."""

import json
import re
from collections.abc import Iterator

from tracejury.scorers.envelopes import decoded
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.golden.sources import Sources, key
from tracejury.turn import Step, Turn

# Most answers cite nothing, and reading every reply for its documents is the slow part.
_MAY_CITE = re.compile(
    r"https?://|[\[【]|(?:sources?|references?|citations?|출처|문헌)\**:|\w_\w|[a-z]-?\d", re.I
)


def numbers(turn: Turn, kind: str) -> dict[str | None, int]:
    """The number of each call's step of this kind, by the call's id."""
    return {step.call_id: number for number, step in enumerate(turn.steps, 1) if step.kind == kind}


def repeats(turn: Turn) -> Iterator[tuple[int, Step, Step]]:
    """A call made again for the same reply: its number, the first call, and itself."""
    seen: dict[tuple[str, str], tuple[Step, Step]] = {}
    place = numbers(turn, "tool_call")
    for call, result in turn.tool_uses:
        if result is None or result.content is None:
            continue
        asked = call.name, json.dumps(decoded(call.content), sort_keys=True, default=str, skipkeys=True)
        if (before := seen.get(asked)) and before[1].content == result.content:
            yield place[call.call_id], before[0], call
        seen[asked] = call, result


def shows_every_reply(turn: Turn) -> bool:
    return shows_its_work(turn) and all(
        call.error or (result and (result.error or result.content is not None))
        for call, result in turn.tool_uses
    )


def cited_sources(turn: Turn) -> tuple[int, list[str] | None]:
    """How many sources the answer cites, and those that it had from nowhere. None: the trace cannot say."""
    if not (_MAY_CITE.search(turn.answer) or any(step.kind == "citation" for step in turn.steps)):
        return 0, []
    sources = Sources(turn)
    # A help-desk link from the prompt, or a page that the user named, needs no retrieving.
    given = "\n".join((turn.question, *(m.content for m in turn.history if m.role in ("system", "user"))))
    unknown = [each for each in sources.cited if not sources.was_retrieved(each)]
    dangling = [each for each in unknown if key(each) not in given.casefold()]
    return len(sources.cited), dangling if not dangling or shows_every_reply(turn) else None
