"""Following a `question_path` or an `answer_path`, and finding ones that would work."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from tracejury.formats import guessing
from tracejury.formats.chat.answers import last_question
from tracejury.formats.chat.message import Chat, decoded, leaves, prose
from tracejury.formats.tree import Node, Tree
from tracejury.settings.extraction import SpanPath

_SPANS_SEARCHED = 200
_NOT_CONTENT = re.compile(r"^(mlflow|http|url|db|exception|otel|user_agent)\.")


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
    asked = [each for each in texts if each[2] in prompt]
    ranked = sorted(
        asked or [each for each in texts if not each[0]], key=lambda each: (each[0], -len(each[2]))
    )
    return next(
        (
            path
            for path in (*_respelt(tree, given), *(each[1] for each in ranked[:5]))
            if question_at(tree, path)
        ),
        None,
    )


def likely_answer_path(tree: Tree, given: SpanPath | None) -> SpanPath | None:
    """The outermost text that holds the model's last reply, or else the longest that the top returned."""
    model = next((top.last_model for top in reversed(tree.tops) if top.last_model), None)
    reply = guessing.reply_of(model) if model else None
    given_texts = {each[2] for each in _texts(tree, "inputs") if not each[0] and each[1].side == "inputs"}
    texts = [each for each in _texts(tree, "outputs") if each[2] not in given_texts]
    told = [each for each in texts if reply and reply.text.strip() in each[2]]
    returned = [each for each in texts if not each[0] and each[1].side == "outputs"]
    ranked = sorted(told or returned, key=lambda each: (each[0], -len(each[2])))
    return next(
        (
            path
            for path in (*_respelt(tree, given), *(each[1] for each in ranked[:5]))
            if answer_at(tree, path)
        ),
        None,
    )


def _respelt(tree: Tree, path: SpanPath | None) -> list[SpanPath]:
    names = {node.span.name for node in tree.nodes}
    return [path._replace(span=name) for name in get_close_matches(path.span, names, n=1)] if path else []


def _texts(tree: Tree, side: str) -> Iterator[tuple[int, SpanPath, str]]:
    """Each text of several words in the user's own spans, with its span's depth and its path."""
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
                    yield depth, SpanPath(name, place, _from_the_end(value, keys)), text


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
