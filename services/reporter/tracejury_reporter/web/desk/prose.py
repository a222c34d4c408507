"""An answer's Markdown as HTML, with its figures marked. Raw HTML stays text, and an image is only a link.

A figure goes through the parser between two private-use characters, which become its mark afterwards.
The reviewer must see every word and number, so an answer that Markdown would shorten is shown as written.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from tracejury_reporter.review.marks import Piece

_END, _TIMES, _GAP, _FIRST = "\U000f0000", "\U000f0001", "\U000f0002", 0xF0003
_OURS = re.compile("([\U000f0000-\U000fffff])")
_FIGURE = "\U000f0003-\U000fffff"
# Markdown would read the stars of 2*3*4 as emphasis, and drop them.
_PRODUCT = re.compile(rf"(?<=[\d)%{_END}])\*(?=[\d({_FIGURE}])")
# It would not close **삼성전자(005930)**는, where a particle follows punctuation.
_BEFORE_PARTICLE = re.compile(r"(?<=[)\]%.!?\"'”’])(?=\*\*[가-힣])")
# It would read the dates 2026. 10. 26. and 10. 26. as lists inside lists.
_NO_LIST = re.compile(r"(?<=\d{3})(?=[.)]\s)|(?<=\d)(?=\. \d\d?\.\s)")
_TAG = re.compile(r'<li value="(\d+)">|<[^>]*>')

Mark = Callable[[int, str], Markup]  # a figure's position, and some of its text


def prose(pieces: Sequence[Piece], mark: Mark) -> Markup:
    source = "".join(
        text if figure is None else f"{chr(_FIRST + figure)}{text}{_END}"
        for text, figure in ((_OURS.sub("\ufffd", each.text), each.figure) for each in pieces)
    )
    source = _NO_LIST.sub(_GAP, _BEFORE_PARTICLE.sub(_GAP, _PRODUCT.sub(_TIMES, source)))
    html = _parser().render(source, {"mark": mark, "figure": None})
    # Such as a row with more cells than its table's header.
    if _letters(_OURS.sub("", source)) - _letters(Markup(_TAG.sub(r"\1", html)).unescape()):
        html = f'<p class="written">{_marked(source, {"mark": mark, "figure": None})}</p>'
    return Markup(html)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unquote(text)))


def _marked(text: str, env: dict[str, Any]) -> str:
    """A figure that spans elements gets a mark in each."""
    html = []
    for part in _OURS.split(text.replace(_TIMES, "*").replace(_GAP, "")):
        if _OURS.fullmatch(part):
            env["figure"] = None if part == _END else ord(part) - _FIRST
        elif part:
            html.append(escape(part) if env["figure"] is None else env["mark"](env["figure"], part))
    return "".join(html)


def _html(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: dict[str, Any]) -> str:
    token = tokens[at]
    match token.type:
        case "code_inline":
            return f"<code>{_marked(token.content, env)}</code>"
        case "code_block" | "fence":
            label = f'<p class="small muted">{_marked(token.info, env)}</p>' if token.info else ""
            return f"{label}<pre>{_marked(token.content, env)}</pre>"
        case "list_item_open":  # a browser would number the items anew
            return f'<li value="{token.info}">' if token.info else "<li>"
        case "link_open":
            env["link"] = token.attrs
            return ""
        case "link_close":
            return _address(env["link"]["href"], env["link"].get("title"), env)
        case "image":
            return _marked(token.content, env) + _address(token.attrs["src"], token.attrs.get("title"), env)
        case "heading_open" | "heading_close":
            return "<h3>" if token.nesting > 0 else "</h3>"
        case "th_open" | "td_open":  # the library aligns by an inline style, which pages may not have
            return f'<{token.tag} class="number">' if "right" in str(token.attrs) else f"<{token.tag}>"
    return _marked(token.content, env)


def _address(link: object, title: object, env: dict[str, Any]) -> str:
    """Spelt out, because a reviewer checks where a citation leads."""
    shown = escape(_parser().normalizeLinkText(str(link)))
    titled = f" ({_marked(str(title), env)})" if title else ""
    return f' <a class="small" href="{escape(link)}" rel="noreferrer">{shown}</a>{titled}'


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return super().normalizeLink(_OURS.sub("", url))

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("http://", "https://"))


@cache
def _parser() -> MarkdownIt:
    # What would hide text is off: a reference's definition, an entity, and <an address>.
    parser = _Parser("js-default", {"html": False, "breaks": True}).disable(
        ["reference", "entity", "autolink"]
    )
    blocks = ("code_block", "fence", "heading_open", "heading_close", "th_open", "td_open", "list_item_open")
    for name in ("text", "code_inline", "link_open", "link_close", "image", *blocks):
        parser.add_render_rule(name, _html)
    return parser
