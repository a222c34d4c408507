"""Which sources a turn retrieved, and which its answer cites."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from tracejury.scorers.envelopes import decoded
from tracejury.scorers.tool_response import problem_in
from tracejury.turn import Turn

_NAMING = frozenset(
    {"id", "doc_id", "document_id", "source_id", "file_id", "source", "url", "uri", "doc_uri", "link"}
    | {"filename", "file_name", "path", "title"}
)
_BODY = frozenset({"text", "content", "page_content", "snippet", "body", "title", "summary", "url"})
_DEEPEST = 12

# Hangul belongs to a link only after a "/" or "=": straight after "…/report" it is a particle.
_LINK = re.compile(r"https?://(?:[!#-'*-;=?-Z_a-z~]|\([\w%,.-]{1,80}\)|(?<=[/=_+-])[가-힣]+)+", re.IGNORECASE)
_LINK_TEXT = re.compile(r"\[[^\[\]\n]{0,300}\]\((?=http)")
_CODE = re.compile(r"```.*?```|`\w+\[\d+\]`|\[0\]", re.S)
_LABEL = r"(?:sources?|references?|citations?|출처|참고 ?문헌)"
_BRACKETED = re.compile(rf"[\[【]\^?({_LABEL}: ?)?([^\[\]【】\n]{{1,200}})[\]】]", re.I)
_LABELLED = re.compile(
    rf"(?:^[#* -]{{0,6}}|(?<=[.(]) ?){_LABEL}\**:\**(.*(?:\n+ ?(?:[-*•]|\d{{1,2}}\.) .*)*)", re.I | re.M
)
_FOOTNOTE = re.compile(r"^[ *-]{0,4}\[\^?(\d{1,2})\]:? +(\S.*)", re.M)
_ITEM_NUMBER = re.compile(r"^ ?(\d{1,2})\. ", re.M)
_ID = re.compile(r"(?=.*[A-Za-z])(?=.*(?:\d|\w[_./:]\w))[\w./:#-]+")
_WORD = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_./:#-]*[A-Za-z0-9])?")
_TRACKING = re.compile(r"[?&]utm_\w+=[^&]*")


def key(source: str) -> str:
    """One spelling for a source: a link's scheme, www, fragment, tracking and last slash do not count."""
    source = source.strip().casefold()
    if link := re.match(r"https?://(?:www\.)?([^#]*)", source):
        return unquote(_TRACKING.sub("", link[1].replace("&amp;", "&"))).rstrip("/")
    return source.removeprefix("www.").rstrip("/")


class Sources:
    def __init__(self, turn: Turn, expected: Sequence[str] = ()) -> None:
        self._turn = turn
        # A failed fetch repeats the address that it could not get, so only successes count.
        self._uses = [use for use in turn.tool_uses if use.result and not problem_in(use.result)]
        self._replies = [(result.content, result.retrieval) for _, result in self._uses if result]
        self._replies += [(message.content, False) for message in turn.history if message.role == "tool"]
        self._documents = [names for reply in self._replies for names in _documents(*reply)]
        self._aliases: dict[str, set[str]] = {key(name): {key(name)} for name in expected}
        for names in self._documents:
            for name in names:
                self._aliases.setdefault(name, set()).update(names)

    def same(self, one: str, other: str) -> bool:
        """Also when they are two names of one retrieved document, such as its id and its link."""
        return key(one) == key(other) or key(other) in self._aliases.get(key(one), ())

    @cached_property
    def cited(self) -> list[str]:
        """Each source once, as the agent first spelt it."""
        steps = [step.name for step in self._turn.steps if step.kind == "citation"]
        seen: set[str] = set()
        sources = []
        for source in (*steps, *self._in_answer(markers=not steps)):
            if key(source) not in seen:
                seen |= self._aliases.get(key(source), {key(source)})
                sources.append(source)
        return sources

    def was_retrieved(self, source: str) -> bool:
        name = key(source)
        if any(name in names for names in self._documents) or name in self._links:
            return True
        if _LINK.match(source):  # with its last parameters dropped, or given by the tool without a scheme
            bare = rf"(?<![\w./-])(?:www\.)?{re.escape(name)}/?(?![\w/?=%-]|\.\w)"
            return any(link.startswith(f"{name}&") for link in self._links) or (
                name in self._text and bool(re.search(bare, self._text))
            )
        # Some digit stands in almost any text.
        if name.isdigit() or name not in self._text:
            return False
        return bool(re.search(rf"(?<![a-z0-9_-]){re.escape(name)}(?![a-z0-9_]|-\w)", self._text))

    @cached_property
    def _text(self) -> str:
        return "\n".join(text for reply, _ in self._replies for text in _texts(reply)).casefold()

    @cached_property
    def _links(self) -> set[str]:
        opened = [text for call, _ in self._uses for text in _texts(call.content) if _LINK.fullmatch(text)]
        return set(map(key, (*_links(self._text), *opened)))

    def _in_answer(self, markers: bool) -> Iterator[str]:
        """`markers`: whether a bare [2] is read. With citation steps, it only points at one of those."""
        text = _CODE.sub("", self._turn.answer)
        yield from _links(text)
        text = _LINK.sub("\0", _LINK_TEXT.sub("", text))
        footnotes = dict(_FOOTNOTE.findall(text))
        lists = _LABELLED.findall(_FOOTNOTE.sub("", text))
        defined = {*footnotes, *(number for listed in lists for number in _ITEM_NUMBER.findall(listed))}
        for listed in (*footnotes.values(), *lists):
            yield from self._listed(listed)
        for label, inside in _BRACKETED.findall(text):
            for name in map(str.strip, re.split(r"[,;]", inside)):
                if re.fullmatch(r"[0-9]{1,2}", name) and name not in self._aliases:
                    if markers and name not in defined:
                        yield self._numbered(int(name))
                elif (
                    "\0" not in name and name and (label or key(name) in self._aliases or _ID.fullmatch(name))
                ):
                    yield name
        yield from (
            word for word in _WORD.findall(text) if key(word) in self._aliases and _ID.fullmatch(word)
        )

    def _listed(self, text: str) -> Iterator[str]:
        """The entries after "Sources:" or a footnote's number. Links and brackets are read elsewhere."""
        for line in text.splitlines():
            line = re.sub(r"^ ?(?:[-*•]|\d{1,2}\.) ", "", line).strip(" *.)")
            if "\0" in line or "[" in line:
                continue
            for entry in [line] if key(line) in self._aliases else re.split(r"[,;]", line):
                entry = entry.strip(" *`\"'")
                ids = [word for word in _WORD.findall(entry) if key(word) in self._aliases or "_" in word]
                if key(entry) in self._aliases or not ids:
                    ids = [entry]
                yield from (each for each in ids if key(each) not in ("", "none", "n/a", "없음"))

    def _numbered(self, number: int) -> str:
        """With no list of its own, [2] means the second document that was retrieved."""
        return self._documents[number - 1][0] if 1 <= number <= len(self._documents) else f"[{number}]"


def _links(text: str) -> list[str]:
    return [link.rstrip(".,;:!?*_'") for link in _LINK.findall(text)]


def _documents(value: Any, retrieval: bool, depth: int = 0) -> Iterator[list[str]]:
    """The names of each document in a reply. An order or a customer has an id too, but no text."""
    value = decoded(value)
    if depth > _DEEPEST or not isinstance(value, dict | list | tuple):
        return
    if isinstance(value, dict):
        metadata = value.get("metadata")
        fields = [*value.items(), *(metadata.items() if isinstance(metadata, dict) else ())]
        names = [
            key(str(v)) for name, v in fields if name in _NAMING and isinstance(v, str | int) and v != ""
        ]
        if names and (retrieval or _BODY.intersection(value)):
            yield names
        value = [item for name, item in value.items() if name != "metadata"]
    for item in value:
        yield from _documents(item, retrieval, depth + 1)


def _texts(value: Any, depth: int = 0) -> Iterator[str]:
    value = decoded(value)
    if not isinstance(value, dict | list | tuple):
        yield str(value)
    elif depth <= _DEEPEST:
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item, depth + 1)
