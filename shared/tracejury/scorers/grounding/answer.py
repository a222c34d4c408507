"""An answer as the checks see it: its claims, its arithmetic, and what the words around them say."""

import re
from functools import cached_property
from itertools import islice, takewhile

from tracejury.scorers.grounding.claims import claims_in
from tracejury.scorers.grounding.figures import Amount, Figure
from tracejury.scorers.grounding.reader import read, sentence_around
from tracejury.scorers.grounding.shown.equations import Shown, arithmetic_in
from tracejury.scorers.grounding.shown.markup import unmarked
from tracejury.scorers.grounding.units import declared_scales

MOST_CLAIMS = 10_000
_LIST_ITEM = re.compile(r"^([ #*]{0,8}?)(?:(\d{1,3})[.)]|[-*•|]) ", re.MULTILINE)
_SIGN = re.compile(r"\D{0,4}?(?:(?P<minus>[-−–▼▽↓])|[+▲↑])")


class Answer:
    """Figures' offsets point into `text`, which is the answer without its markup."""

    def __init__(self, written: str) -> None:
        self.written = written
        self.text, self._places = unmarked(written)
        figures = read(self.text)
        claims = list(islice(claims_in(self.text, figures), MOST_CLAIMS + 1))
        shown = arithmetic_in(self.text, figures, claims) if 0 < len(claims) <= MOST_CLAIMS else Shown()
        self.expressions = shown.expressions
        self.claims = [claim for claim in claims if claim.start not in shown.constants]
        self.operands = {each.start: each for one in self.expressions for each in one.tree.amounts}
        for operand in self.operands.values():  # the sign before it is the operation's
            operand.sign = 0

    def written_span(self, figure: Figure) -> tuple[int, int]:
        return self._places[figure.start], self._places[figure.end - 1] + 1

    def written_sign(self, claim: Amount) -> int:
        sign = _SIGN.match(self.text, claim.start, claim.end)
        return 0 if not sign else -1 if sign["minus"] else 1

    def words_around(self, claim: Figure) -> str:
        """Its sentence, and the heading, lead-in or table's header above it."""
        *above, own = self.text[max(claim.start - 2000, 0) : claim.start].split("\n")
        if own.startswith("|"):
            headings = list(takewhile(lambda line: line.startswith("|"), reversed(above)))
        else:
            above = self.text[max(claim.start - 160, 0) : claim.start].split("\n")[:-1]
            headings = [line for line in above if line.rstrip(" *").endswith(":") or line.startswith("#")]
        return " ".join([*headings[-1:], sentence_around(self.text, claim)])

    def passage_before(self, claim: Figure) -> str:
        """Its paragraph or list item, to the end of its own sentence."""
        before = self.text[max(claim.start - 600, 0) : claim.start].rpartition("\n\n")[2]
        return before + sentence_around(self.text, claim)

    @cached_property
    def scales(self) -> frozenset[float]:
        """That it declares for its figures at large: "(in millions)"."""
        return declared_scales(self.text)

    @cached_property
    def list_lengths(self) -> set[int]:
        """An answer that says "3 options" is borne out by its own list of three."""
        lengths = {max((int(number) for _, number in _LIST_ITEM.findall(self.text) if number), default=0)}
        for block in self.text.split("\n\n"):
            indents = [indent for indent, _ in _LIST_ITEM.findall(block)]
            if indents:
                lengths.add(indents.count(indents[0]) - ("|" in block))  # less a table's header
        return lengths - {0}
