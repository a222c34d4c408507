"""An answer as the checks see it: its claims, and what the words around them say."""

import re
from functools import cached_property
from itertools import islice

from tracejury.scorers.grounding.claims import claims_in
from tracejury.scorers.grounding.facts import Fact, Record, Source
from tracejury.scorers.grounding.fields import UNNAMED
from tracejury.scorers.grounding.figures import Amount, Figure
from tracejury.scorers.grounding.reader import plain, sentence_around

MOST_CLAIMS = 10_000
_LIST_ITEM = re.compile(r"^([ #*]{0,8}?)(?:(\d{1,3})[.)]|[-*•|]) ", re.MULTILINE)


class Answer:
    def __init__(self, written: str) -> None:
        self.written = written
        self.text = plain(written)
        self.claims = list(islice(claims_in(self.text), MOST_CLAIMS + 1))
        self._record = Record(Source("answer"), content=self.text)

    def as_operand(self, claim: Amount) -> Fact:
        return Fact(claim.value, UNNAMED, self._record, claim)

    def words_around(self, claim: Figure) -> str:
        """Its sentence, and the heading or lead-in above it."""
        above = self.text[max(claim.start - 160, 0) : claim.start].split("\n")[:-1]
        headings = [line for line in above if line.rstrip(" *").endswith(":") or line.startswith(("#", "|"))]
        return " ".join([*headings[-1:], sentence_around(self.text, claim)])

    def passage_before(self, claim: Figure) -> str:
        """Its paragraph or list item, to the end of its own sentence."""
        before = self.text[max(claim.start - 600, 0) : claim.start].rpartition("\n\n")[2]
        return before + sentence_around(self.text, claim)

    @cached_property
    def list_lengths(self) -> set[int]:
        """An answer that says "3 options" is borne out by its own list of three."""
        lengths = {max((int(number) for _, number in _LIST_ITEM.findall(self.text) if number), default=0)}
        for block in self.text.split("\n\n"):
            indents = [indent for indent, _ in _LIST_ITEM.findall(block)]
            if indents:
                lengths.add(indents.count(indents[0]) - ("|" in block))  # less a table's header
        return lengths - {0}
