"""Following a `question_path` or an `answer_path`, and finding ones that would work."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from tracejury.formats import guessing
from tracejury.formats.chat.answers import last_question
from tracejury.formats.chat.message import Chat, decoded, leaves, prose
from tracejury.formats.tree import Node, Tree
from tracejury.settings.extraction import SpanPath

_SPANS_SEARCHED = 200
_NOT_CONTENT = re.compile(r"^(mlflow|http|url|db|exception|otel|user_agent)\.")


class _Text(NamedTuple):
    depth: int  # of its span
    path: SpanPath
    text: str


def question_at(tree: Tree, path: SpanPath) -> tuple[Node, str] | None:
    found = ((node, guessing.as_question(value)) for node, value in _values_at(tree, path))
    return next(((node, text) for node, text in found if text), None)


def answer_at(tree: Tree, path: SpanPath) -> tuple[Node, Chat] | None:
    found = ((node, guessing.as_answer(value)) for node, value in _values_at(tree, path)[::-1])
    return next(((node, chat) for node, chat in found if chat), None)


def likely_question_path(tree: Tree, given: SpanPath | None) -> SpanPath | None:
    """The outermost text that the model was asked about, or else the longest that the top span was given."""
    model = next((top.first_model for top in tree.tops if top.first_model), None)
    prompt = (last_question(model.heard) if model else None) or ""
    texts = list(_texts(tree, "inputs"))
    asked = [each for each in texts if each.text in prompt]
    paths = _respelt(tree, given) + _likeliest(asked or [each for each in texts if not each.depth])
    return next((path for path in paths if question_at(tree, path)), None)


def likely_answer_path(tree: Tree, given: SpanPath | None) -> SpanPath | None:
    """The outermost text that holds the model's last reply, or else the longest that the top returned."""
    model = next((top.last_model for top in reversed(tree.tops) if top.last_model), None)
    reply = guessing.reply_of(model) if model else None
    given_texts = {
        each.text for each in _texts(tree, "inputs") if not each.depth and each.path.side == "inputs"
    }
    texts = [each for each in _texts(tree, "outputs") if each.text not in given_texts]
    told = [each for each in texts if reply and reply.text.strip() in each.text]
    # Where the format is known, the run really gave no answer, and no other text can stand in for one.
    is_known = any(top.said or top.run for top in tree.tops)
    returned = [each for each in texts if not (is_known or each.depth) and each.path.side == "outputs"]
    paths = _respelt(tree, given) + _likeliest(told or returned)
    return next((path for path in paths if answer_at(tree, path)), None)


def _likeliest(texts: list[_Text]) -> list[SpanPath]:
    return [each.path for each in sorted(texts, key=lambda each: (each.depth, -len(each.text)))[:5]]


def _respelt(tree: Tree, path: SpanPath | None) -> list[SpanPath]:
    names = {node.span.name for node in tree.nodes}
    return [path._replace(span=name) for name in get_close_matches(path.span, names, n=1)] if path else []


def _texts(tree: Tree, side: str) -> Iterator[_Text]:
    """Each text of several words in the user's own spans."""
    own = [
        node for node in tree.nodes[:_SPANS_SEARCHED] if node.kind in ("agent", "step") and not node.in_tool
    ]
    for node in own:
        name, depth = "root" if node is tree.root else node.span.name, sum(1 for _ in node.above())
        others = {key: value for key, value in node.span.attributes.items() if not _NOT_CONTENT.match(key)}
        for place, value in ((side, getattr(node.span, side)), ("attributes", others)):
            for keys, text in leaves(value):
                if (
                    prose(text)
                    and " " in text.strip()
                    and all(re.fullmatch(r"[\w.\-]+", str(key)) for key in keys)
                ):
                    yield _Text(depth, SpanPath(name, place, _from_the_end(value, keys)), text)


def _from_the_end(value: Any, keys: tuple[str | int, ...]) -> tuple[str, ...]:
    """A list's last item is named as such, since other traces' lists are of other lengths."""
    named = []
    for key in keys:
        value = decoded(value)
        named.append("-1" if isinstance(value, list) and key == len(value) - 1 else str(key))
        value = value[key]
    return tuple(named)


def _values_at(tree: Tree, path: SpanPath) -> list[tuple[Node, Any]]:
    """What each span of that name holds there, earliest first."""
    nodes = [node for node in tree.nodes if node.span.name == path.span]
    if not nodes and path.span == "root":
        nodes = [tree.root] if tree.root else tree.tops if len(tree.tops) == 1 else []
    return [(node, _follow(getattr(node.span, path.side), path.keys)) for node in nodes]


def _follow(value: Any, keys: tuple[str, ...]) -> Any:
    while keys:
        value = decoded(value)
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", keys[0]):
            index, taken = int(keys[0]), 1
            value = value[index] if -len(value) <= index < len(value) else None
        elif isinstance(value, dict):  # an attribute's name has dots of its own
            taken = next((n for n in range(len(keys), 0, -1) if ".".join(keys[:n]) in value), 1)
            value = value.get(".".join(keys[:taken]))
        else:
            return None
        keys = keys[taken:]
    return value
