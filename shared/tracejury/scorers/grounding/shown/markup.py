"""Turns an answer's Markdown and LaTeX into plain arithmetic, and remembers where each character stood."""

import re
from collections.abc import Sequence

from tracejury.scorers.grounding.reader import plain

_MARKUP = re.compile(
    r"(?P<kept>\b\d{1,4}[-/]\d\d?[-/]\d{1,4}\b|\b(?:19|20)\d\d[-/](?:19|20)?\d\d\b|\*{3,})"
    # In arithmetic, 10/13 is no date and 5520-4088 no telephone number.
    r"|(?P<tight>(?<=[\d%])[-/x](?=[\d$][\d,.$%()+*/×÷x -]{0,60}[=≈]))"
    r"|(?P<minus>(?<=\S) [-–] (?=[\d$(]))|(?P<times>(?<=\d) (?:[xX]|times) (?=[\d$(]))"
    r"|(?P<power>(?<=[\d)])\*\*(?=\d|\(\d+ ?/)|(?<=[\d)]) \*\* )|(?P<comma>\{,\}|(?<=\d)\\,(?=\d{3}))"
    r"|(?P<dropped>\*\*|\$\$|\$(?=\\)|&(?= ?(?:=|\\approx))|(?<= ) +(?=[^-*\d ]))"
    r"|\\(?P<command>[a-zA-Z]+|[^\w\n])(?P<opens>(?<=[a-z]) ?\{ *)?|(?P<brace>[_^]?\{|\})"
)
_SYMBOLS = {
    **dict.fromkeys(["times", "cdot"], "×"),
    **dict.fromkeys(["approx", "simeq", "sim"], "≈"),
    **dict.fromkeys(["left", "right", "big", "Big", "displaystyle", "!", "[", "]", "(", ")"], ""),
    **dict.fromkeys([",", ";", ":", " ", "quad", "qquad"], " "),
    "div": "÷",
    "\\": "\n",
    "%": "%",
    "$": "$",
    "&": "&",
    "*": "*",
}
_LONE = re.compile(r"⟨([$\d.,%]+)⟩")  # braces around one number group nothing
_FIXED = {"times": " × ", "power": "^", "comma": ",", "dropped": ""}
_TIGHT = {"-": " − ", "/": " / ", "x": " × "}


def unmarked(written: str) -> tuple[str, Sequence[int]]:
    """The plain text, and for each of its characters an offset in the written one."""
    text = plain(written)
    characters: list[str] = []
    places: list[int] = []
    closers: list[str] = []  # what each open brace becomes when it closes
    done = 0
    for found in _MARKUP.finditer(text):
        characters += text[done : found.start()]
        places += range(done, found.start())
        replacement, done = _replacement(found, closers), found.end()
        if found[0] == "\\left" and characters[-1:] == ["⟩"]:  # a fraction before a bracket multiplies it
            replacement = "×"
        if characters[-1:] in ([" "], ["$"]):
            replacement = replacement.lstrip(" ")
        characters += replacement
        is_same = replacement == found[0]
        places += range(*found.span()) if is_same else [done - 1] * len(replacement)
    text, end = _LONE.sub(r" \1 ", "".join(characters)) + text[done:], len(text)
    return text, [*places, *range(done, end)]


def _replacement(found: re.Match[str], closers: list[str]) -> str:
    command, brace = found["command"], found["brace"]
    if found["tight"]:
        return _TIGHT[found[0]]
    if found["minus"]:  # "1 - 21%" is no range
        near = found.string[max(found.start() - 2, 0) : found.end() + 200].partition("\n")[0]
        return " − " if near.startswith("(1") or "=" in near or "≈" in near else found[0]
    if command in _SYMBOLS:
        closers += [""] * bool(found["opens"])
        return _SYMBOLS[command]
    if command and found["opens"]:
        is_fraction = command.endswith("frac")
        closers.append("⟩ / " if is_fraction else "⟩^0.5" if command == "sqrt" else "")
        return "⟨⟨" if is_fraction else "⟨" if command == "sqrt" else " " * command.startswith("text")
    if command:  # a model that answers in JSON writes its line breaks out
        return "\n" + command[1:] if command[0] == "n" else found[0]
    if brace:
        return _brace(brace, closers)
    return _FIXED.get(found.lastgroup or "", found[0])


def _brace(brace: str, closers: list[str]) -> str:
    if brace == "}":
        closer = closers.pop() if closers else "}"
        closers += ["denominator"] * (closer == "⟩ / ")
        return closer
    if closers[-1:] == ["denominator"]:
        closers[-1] = "⟩⟩"
        return "⟨"
    opener, closer = {"^{": ("^⟨", "⟩"), "_{": (" ", "")}.get(brace, ("{", "}"))
    closers.append(closer)
    return opener
