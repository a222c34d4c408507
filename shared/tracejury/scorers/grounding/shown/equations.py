"""Finds the arithmetic that an answer shows, among the words that label its numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tracejury.scorers.grounding.figures import Amount, Figure
from tracejury.scorers.grounding.shown.arithmetic import MOST_TOKENS, Node, Token, is_constant, parse
from tracejury.scorers.grounding.units import COUNT, MONEY, dimension

_PIECE = re.compile(
    r"(?P<equals>[=≈≒]+|\bequals\b)|(?P<carried>(?<=[-+−×÷/=]) ?\n+|\n\s*(?=[×÷=≈]|\+ ))"
    r"|(?P<line>\n(?:\s*[-*•+] )?|\A\s*[-*•+] )|(?P<stop>[.?!,;](?!\w)|[:|—<>])"
    r"|(?P<open>[(\[⟨])|(?P<close>[)\]⟩])|(?P<square>²)"
    r"|(?P<word>(?!(?:plus|minus|times|x|divided by|multiplied by)\b|[더빼곱나][하누]?기)"
    r"(?:(?<! )/|(?<= )\*)?[^\W\d²](?:[^\W²]|[-/&'’.](?=[^\W\d]))*(?:\*(?= |$))?|[√→])"
    r"|(?P<op>[-+−–*×·∙/÷^x]|plus|minus|times|divided by|multiplied by|더하기|빼기|곱하기|나누기)"
)
_OPERATORS = {
    spelling: op
    for op, spellings in {
        "+": "+|plus|더하기",
        "-": "-|−|–|minus|빼기",
        "*": "*|×|·|∙|x|times|multiplied by|곱하기",
        "/": "/|÷|divided by|나누기",
        "^": "^",
    }.items()
    for spelling in spellings.split("|")
}
_MARKS = {"equals": "=", "line": "\n", "stop": ";", "open": "(", "close": ")"}
_SIGNS = frozenset("+-*/^")
_SYNTAX = _SIGNS | set("()=;\n")
_ROUGHLY = frozenset(["about", "approx", "approximately", "roughly", "around", "약", "총", "USD", "US"])
# Words that do arithmetic of their own, so that the signs do not tell all.
_COMPUTES = re.compile(r"average|mean|half|twice|both|double|sqrt|root|√|log|ln|exp|max|min|평균|절반", re.I)
_SAYS_EQUAL = ("is", "are", "gives", "makes", "yields", "→", "은", "는")
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(eq=False)
class Expression:
    tree: Node
    as_spoken: Node
    is_whole: bool  # no term of it is in words, so what it is said to equal can be held against it
    result: Amount | None = None

    @cached_property
    def start(self) -> int:
        return self.tree.amounts[0].start

    def span(self, text: str) -> str:
        amounts = self.tree.amounts
        start, end = amounts[0].start, amounts[-1].end
        shown = " ".join(text[start:end].split()).replace("⟨", "(").replace("⟩", ")")
        depths = [shown.count("(", 0, at) - shown.count(")", 0, at) for at in range(min(len(shown), 300) + 1)]
        opened = -min(depths)
        shown = "(" * opened + shown[:300] + ")" * (depths[-1] + opened)
        return re.sub(r"\(([^() ]+)\)(?= /)|(?<=/ )\(([^() ]+)\)", lambda lone: lone[1] or lone[2], shown)


@dataclass
class Shown:
    expressions: list[Expression] = field(default_factory=list)
    constants: set[int] = field(default_factory=set)  # by where they start


def arithmetic_in(text: str, figures: Sequence[Figure], claims: Sequence[Figure]) -> Shown:
    shown = Shown()
    if not re.search(r"[-+−–*×/÷^x²]|plus|minus|times| by |[더빼곱나][하누]?기", text):
        return shown
    tokens = _without_labels(list(_tokens(text, figures)), {claim.start for claim in claims}, text)
    for before, token, after in zip([";", *tokens], tokens, [*tokens[1:], ";"], strict=False):
        is_term = before in ("*", "/", "^") or after in ("*", "/") or (before, after) == ("(", "-")
        if isinstance(token, Amount) and is_term and is_constant(token, divides=before == "/"):
            shown.constants.add(token.start)
    for sides in _chains(tokens):
        shown.expressions += _expressions(sides)
    for expression in shown.expressions:
        for node in expression.tree.walk():
            for part in node.parts:
                amounts = part.amounts
                is_exponent = node.op == "^" and part is node.parts[1]
                if is_exponent or (len(amounts) == 1 and amounts[0].size in (0, 1, 100)):
                    small = (each for each in amounts if is_constant(each, divides=is_exponent))
                    shown.constants.update(each.start for each in small)
    shown.expressions.sort(key=lambda expression: expression.tree.amounts[-1].start)
    return shown


def _tokens(text: str, figures: Sequence[Figure]) -> Iterator[Token]:
    done = 0
    for figure in [*figures, None]:
        for piece in _PIECE.finditer(text, done, figure.start if figure else len(text)):
            if piece["square"]:
                yield from ("^", Amount(piece.start(), piece.end(), 2, 1))
            elif not piece["carried"]:
                yield _OPERATORS[piece[0]] if piece["op"] else _MARKS.get(piece.lastgroup or "", piece[0])
        if isinstance(figure, Amount):
            if sign := re.match(r"\D{0,4}?([-−–+])", text[figure.start : figure.end]):
                yield _OPERATORS[sign[1]]
            yield figure
        elif figure:
            yield "date"
        done = figure.end if figure else done


def _without_labels(tokens: list[Token], claimed: set[int], text: str) -> list[Token]:
    """A year or a name's number is a word, unless it stands between signs. "21% of 500" multiplies."""
    kept: list[Token] = []
    for token, after in zip(tokens, [*tokens[1:], ";"], strict=False):
        before = kept[-1] if kept else ";"
        if isinstance(token, Amount) and token.start not in claimed:
            is_year = _YEAR.fullmatch(text, token.start, token.end)
            is_multiplied = after in ("*", "/", "+") and not is_year
            if not (is_multiplied or (_is_mark(before) and _is_mark(after))) or (is_year and before == "("):
                token = "name"
        elif token == "of" and isinstance(before, Amount) and before.unit == "%":
            token = "*" if isinstance(after, Amount) else token
        elif (token in _SAYS_EQUAL or (before, token) == ("comes", "to")) and isinstance(after, Amount):
            token = "=" if _ends_in_a_sum(kept[-8:]) else token
        kept.append(token)
    return kept


def _ends_in_a_sum(tokens: list[Token]) -> bool:
    """Or in a product. Other signs are too often punctuation."""
    marks = [token for token in tokens if token not in ("comes", "which", ")")]
    return (
        len(marks) > 2 and marks[-2] in ("+", "*") and all(isinstance(marks[at], Amount) for at in (-1, -3))
    )


def _is_mark(token: Token) -> bool:
    return isinstance(token, str) and token in _SYNTAX


def _is_word(token: Token) -> bool:
    return isinstance(token, str) and token not in _SYNTAX


def _chains(tokens: list[Token]) -> Iterator[list[list[Token]]]:
    """Each run of sides that equal signs join. A line that repeats the last line's label carries it on."""
    last: list[list[Token]] = []
    for statement in _statements(tokens):
        sides: list[list[Token]] = [[]]
        for token in statement:
            if token == "=":
                sides.append([])
            else:
                sides[-1].append(token)
        if len(sides) > 1 and len(last) > 1 and sides[0] == last[0] and all(map(_is_word, sides[0])):
            last += sides[1:]
        elif statement:
            yield last
            last = sides
    yield last


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """Split at punctuation. A remark in brackets, "$253 (net)" or "$245 ($136 + $109)", stands apart."""
    stack: list[list[Token]] = [[]]
    for token, after in zip([*tokens, "\n"], [*tokens[1:], ";", ";"], strict=False):
        if token == "(":
            stack.append([])
        elif token == ")" and len(stack) > 1:
            inner, outer = stack.pop(), stack[-1]
            before = next((each for each in reversed(outer[-6:]) if not _is_word(each)), ";")
            follows_a_value = isinstance(before, Amount) or before == ")"
            is_term = after in ("*", "/") and any(each in ("+", "-") for each in inner)
            has_numbers = any(isinstance(each, Amount) for each in inner)
            if "=" in inner or not has_numbers or (follows_a_value and not is_term):
                inner += ["=", before] if outer[-1:] == [before] and _adds_up_to(inner, before) else []
                outer.append("remark")
                yield from [inner] * has_numbers
            else:
                outer += ["(", *inner, ")"]
        elif token == "\n" or (token in (";", ")") and len(stack) == 1):
            yield from stack
            stack = [[]]
        else:
            stack[-1].append("and" if token == ";" else token)


def _adds_up_to(remark: list[Token], figure: Token) -> bool:
    """Whether a remark is nothing but a sum in the figure's unit."""
    terms, signs = remark[::2], remark[1::2]
    units = {each.unit if isinstance(each, Amount) else "" for each in (figure, *terms)}
    return bool(signs) and all(sign == "+" for sign in signs) and len(units) == 1 and units != {""}


def _expressions(sides: list[list[Token]]) -> Iterator[Expression]:
    for number, side in enumerate(sides):
        for run, is_last in _runs(side):
            if not (expression := _longest(side, *run)):
                continue
            if len(sides) == 1 and not _is_plainly_arithmetic(expression.tree):
                continue
            if is_last and number + 1 < len(sides):
                expression.result = _lone_figure(sides[number + 1])
            elif number and not all(map(_is_word, sides[number - 1])):  # "$245 = $136 + $109"
                stated, first = _lone_figure(sides[number - 1][-1:]), expression.tree.amounts[0]
                is_alone = not any(map(_is_mark, sides[number - 1]))
                if stated and is_alone and number == 1 and stated.unit == first.unit != "":
                    expression.result = stated
            yield expression


def _is_plainly_arithmetic(tree: Node) -> bool:
    """With no equal sign to show it, a minus is as often a dash, and "71,500 +1,200" is a quote."""
    operations = {node.op for node in tree.walk()}
    is_sum = "+" in operations and len({(each.unit, each.sign) for each in tree.amounts}) == 1
    return is_sum or bool(operations & {"*", "/", "^"})


def _runs(side: list[Token]) -> Iterator[tuple[tuple[int, int], bool]]:
    """Stretches in which no two numbers follow each other without a sign between them."""
    start, last = 0, None
    for index, token in enumerate(side):
        if _is_word(token):
            continue
        if (isinstance(token, Amount) or token == "(") and (isinstance(last, Amount) or last == ")"):
            yield (start, index), False
            start = index
        last = token
    yield (start, len(side)), True


def _longest(side: list[Token], start: int, end: int) -> Expression | None:
    """The run as an expression. Where terms in words leave signs dangling, the longest part that is one."""
    places = [index for index in range(start, end) if not _is_word(side[index])]
    bare = [side[index] for index in places]
    if len(bare) > MOST_TOKENS or sum(isinstance(token, Amount) for token in bare) < 2:
        return None
    cuts = sorted(((head, tail) for head in range(5) for tail in range(4)), key=sum)
    for head, tail in cuts:
        part = bare[head : len(bare) - tail]
        tree, as_spoken = parse(part), parse(part, as_spoken=True)
        if tree and as_spoken and tree.is_calculation:
            first = places[0]
            is_whole = not head and not tail and not (first and bare[0] in ("-", "+"))
            return Expression(tree, as_spoken, is_whole and _says_all(side, first, end, tree))
    return None


def _says_all(side: list[Token], start: int, end: int, tree: Node) -> bool:
    """Whether the words in and before an expression only label its numbers."""
    words, last = 0, side[start]
    for token in side[start:end]:
        if words and token in ("+", "-") and not isinstance(last, Amount) and last != ")":
            return False  # "(COGS + 491)"
        words, last = (words + 1, last) if _is_word(token) else (0, token)
        if words > 3 or token in ("both", "twice", "half", "and"):
            return False
    lead = [token for token in side[max(start - 2, 0) : start] if token != "of"]
    if lead and (not _is_word(lead[-1]) or _COMPUTES.fullmatch(str(lead[-1]))):
        return False
    if any(1900 < each.size < 2100 and each.end - each.start == 4 for each in tree.amounts):
        return False  # "2019 - 2018 = $510" names a change
    added = [node for node in tree.walk() if node.op in ("+", "-")]
    units = [{dimension(part.amount.unit) for part in node.parts if part.amount} for node in added]
    return {MONEY, COUNT} not in units  # "$136 - 2 seats" has a dash


def _lone_figure(side: list[Token]) -> Amount | None:
    """The figure that a side begins with, unless more arithmetic follows."""
    rest = [token for token in side if not (isinstance(token, str) and token in _ROUGHLY)]
    while rest and rest[0] in ("-", "+", "("):
        del rest[0]
    if not rest or not isinstance(figure := rest[0], Amount):
        return None
    marks = [token for token in rest[1:] if not _is_word(token) and token != ")"]
    goes_on = len(marks) > 1 and isinstance(marks[0], str) and marks[0] in _SIGNS
    return None if goes_on else figure
