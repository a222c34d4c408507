"""An answer's Markdown as HTML, with its figures marked. Raw HTML stays text, and an image is only a link.

A figure goes through the parser between two private-use characters, which become its mark afterwards.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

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

Mark = Callable[[int, str], Markup]  # a figure's position, and some of its text


def prose(pieces: Sequence[Piece], mark: Mark) -> Markup:
    source = "".join(
        text if figure is None else f"{chr(_FIRST + figure)}{text}{_END}"
        for text, figure in ((_OURS.sub("\ufffd", each.text), each.figure) for each in pieces)
    )
    source = _BEFORE_PARTICLE.sub(_GAP, _PRODUCT.sub(_TIMES, source))
    return Markup(_parser().render(source, {"mark": mark, "figure": None}))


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
            return f"<pre>{_marked(token.content, env)}</pre>"
        case "link_open":
            env["link"] = token.attrs["href"]
            return ""
        case "link_close":
            return _address(env["link"])
        case "image":
            return _marked(token.content, env) + _address(token.attrs["src"])
        case "heading_open" | "heading_close":
            return "<h3>" if token.nesting > 0 else "</h3>"
        case "th_open" | "td_open":  # the library aligns by an inline style, which pages may not have
            return f'<{token.tag} class="number">' if "right" in str(token.attrs) else f"<{token.tag}>"
    return _marked(token.content, env)


def _address(link: object) -> str:
    """Spelt out, because a reviewer checks where a citation leads."""
    shown = escape(_parser().normalizeLinkText(str(link)))
    return f' <a class="small" href="{escape(link)}" rel="noreferrer">{shown}</a>'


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
    blocks = ("code_block", "fence", "heading_open", "heading_close", "th_open", "td_open")
    for name in ("text", "code_inline", "link_open", "link_close", "image", *blocks):
        parser.add_render_rule(name, _html)
    return parser
