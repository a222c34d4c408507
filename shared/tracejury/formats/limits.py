"""Values that a limit on the length of attributes has cut short."""

import re
from collections.abc import Iterator
from typing import Any

from tracejury.formats.chat.answers import last_question
from tracejury.formats.chat.message import as_text, decoded
from tracejury.formats.tree import Node, Tree

CUT_SHORT = "its text was cut short, so raise the exporter's limit, such as OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
_MARKED = "[TRUNCATED - Content exceeds"  # by Claude Code


def is_cut_short(value: Any) -> bool:
    """JSON shows that it was cut."""
    return isinstance(decoded(value), str) and bool(re.match(r'(\[\s*)?\{\s*"', value))


def lost_its_request(node: Node) -> bool:
    is_speaker = node.kind in ("agent", "model") and not node.in_tool
    return is_speaker and is_cut_short(node.inputs) and not last_question(node.heard + node.said)


def hides_another(tree: Tree, answerer: Node) -> bool:
    """Whether a call that lost its request may have had the user's question, or have given the answer."""
    lost = set(filter(lost_its_request, tree.nodes))
    if not (answerer.is_model and answerer in lost):
        return bool(lost and lost.difference(answerer.below(), answerer.above()))
    # The last call of a loop is the first to be cut. With one question in the trace, it answered that one.
    calls = [each for each in tree.nodes if each.is_model and not each.in_tool]
    return (
        calls[0] in lost
        or calls[-1] is not answerer
        or len({last_question(each.heard) for each in calls}) > 2
    )


def cut_texts(tree: Tree) -> set[str]:
    """Plain text does not show it. But it is as long as the trace's longest value, if that is a limit."""
    texts = {text for node in tree.nodes for text in _texts(node)}
    size = max(map(len, texts), default=0)
    longest = {text for text in texts if len(text) == size}
    is_round = size >= 128 and (size % 500 == 0 or 1 in (size.bit_count(), (size + 1).bit_count()))
    broken = (text for text in longest if not text.endswith((".", "!", "?", "}", "]", "\n")))
    is_limit = any(is_round or is_cut_short(text) for text in broken)
    return {text for text in texts if (is_limit and text in longest) or _MARKED in text[-80:]}


def is_cut(value: Any, cut: set[str]) -> bool:
    """A reader may have taken a heading off its start."""
    text = as_text(value).rstrip()
    return any(each.rstrip().endswith(text) and 2 * len(text) > len(each) for each in cut)


def _texts(node: Node) -> Iterator[str]:
    """MLflow's own attributes have no limit."""
    for fields in (node.span.attributes, *(fields for _, fields in node.span.events)):
        yield from (each for key, each in fields.items() if isinstance(each, str) and key[:7] != "mlflow.")
