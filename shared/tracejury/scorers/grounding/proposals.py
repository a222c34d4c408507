"""Asks the judge how unexplained figures were worked out, and verifies what it proposes.

The judge only writes an expression over numbered evidence. Code evaluates it, so its word passes nothing.
"""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from pydantic import BaseModel, model_validator

from tracejury.scorers.base import Excerpt, Reply, prompt
from tracejury.scorers.grounding.audit import Audit
from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.shown.arithmetic import Node, Token, is_constant, parse
from tracejury.scorers.grounding.shown.results import Worked
from tracejury.scorers.grounding.told import told
from tracejury.scorers.grounding.units import PERCENT
from tracejury.turn import Turn
from tracejury.verdict import Verdict

RUBRIC = prompt("numeric_grounding")

_MOST_FIGURES, _MOST_NUMBERS, _MOST_SOURCES = 12, 120, 8
_MOST_OPERANDS, _MOST_CONSTANTS = 8, 4
_TOKEN = re.compile(r"N\d{1,4}|\d{1,13}(?:,\d{3}){0,4}(?:\.\d{1,6})?|\S")
_CALENDAR = (4, 12, 24, 52, 60, 360, 365)


class Proposal(BaseModel):
    figure: str
    expression: str


class Proposals(Reply):
    instructions = prompt("expressions")

    expressions: list[Proposal]

    @model_validator(mode="before")
    @classmethod
    def _only_expressions(cls, reply: dict[str, Any]) -> dict[str, Any]:
        """Any other reply, such as a yes, proposes nothing. It is remembered, so it is not paid for twice."""
        listed = reply.get("expressions")
        items = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
        fields = Proposal.model_fields
        return {"expressions": [item for item in items if all(isinstance(item.get(f), str) for f in fields)]}

    def verdict(self) -> Verdict:
        return Verdict(details={each.figure: each.expression for each in self.expressions})


class Number(NamedTuple):
    value: float
    scale: float
    unit: str
    shown: str


class Question:
    """What the judge is shown. It keeps no hold on the evidence's index, which is large."""

    def __init__(self, turn: Turn, checked: Audit) -> None:
        claims = checked.unexplained[:_MOST_FIGURES]
        self._claims = {f"F{number}": claim for number, claim in enumerate(claims, 1)}
        costs: dict[Fact, float] = {}
        for claim in claims:
            for fact, operand in checked.operands.filed(checked.context_of(claim)).items():
                costs[fact] = min(operand.cost, costs.get(fact, math.inf))
        chosen = set(sorted(costs, key=costs.__getitem__)[:_MOST_NUMBERS])
        facts = {f"N{number}": fact for number, fact in enumerate(filter(chosen.__contains__, costs), 1)}
        self._numbers = {
            name: Number(fact.value, fact.written.scale if fact.written else 1, fact.unit, str(fact))
            for name, fact in facts.items()
        }
        self._scales = checked.known.scales.union(
            *(fact.field.scales | fact.record.scales for fact in chosen)
        )
        sources = list(told(turn))[:_MOST_SOURCES]
        self.is_worth_asking = bool(claims and facts)
        self.evidence: dict[str, Any] = {
            "question": Excerpt(turn.question, 4000),
            "answer": Excerpt(turn.answer, 8000),
            "figures": {name: checked.found[claim.start].text for name, claim in self._claims.items()},
            "numbers": {name: f"{fact} ({fact.place})" for name, fact in facts.items()},
            "sources": [
                Excerpt(content, 12_000 // len(sources)) for source, content in sources if not source.is_user
            ],
        }

    def verified(self, proposed: dict[str, Any]) -> dict[int, str]:
        """The formulas that hold, by the start of the claim that each gives."""
        formulas = {c.start: self._formula(c, proposed.get(name) or "") for name, c in self._claims.items()}
        return {start: formula for start, formula in formulas.items() if formula}

    def _formula(self, claim: Amount, expression: str) -> str | None:
        words = self._words(expression)
        tokens: list[Token] = []
        for place, word in enumerate(words):
            if number := self._numbers.get(word):
                amount = Amount(place, place, abs(number.value), 1, number.unit, number.scale)
                tokens += ["(", "-", amount, ")"] if number.value < 0 else [amount]
            else:
                tokens.append(Amount(place, place, float(word), 1) if word[0] in "0123456789" else word)
        if not (tree := parse(tokens)) or not _is_modest(tree, words, claim):
            return None
        if _only_rescales(tree, words, claim, self._scales):
            return None
        if not Worked([tree], {}, self._scales).match(claim):
            return None
        return " ".join(self._numbers[word].shown if word in self._numbers else word for word in words)

    def _words(self, expression: str) -> list[str]:
        """Models write "F1 = … = 42" around it, ** for a power, and a number in place of its name."""
        sides = expression[:400].replace("**", "^").translate(str.maketrans("×÷−", "*/-")).split("=")
        side = next((each for each in sides if re.search(r"\w.*[-+*/^]", each)), "")
        names = {number.value / number.scale: name for name, number in self._numbers.items()}

        def named(word: str) -> str:
            if word[0] not in "0123456789":
                return word
            size = float(word := word.replace(",", ""))
            return word if size == 1 or is_constant(Amount(0, 0, size, 1)) else names.get(size, word)

        return [named(word) for word in _TOKEN.findall(side)]


def _is_modest(tree: Node, words: list[str], claim: Amount) -> bool:
    """A long enough expression explains anything, so a figure buys one operand for each of its digits."""
    used = Counter(word for word in words if word[0] == "N")
    constants = [each for each in tree.amounts if words[each.start][0] != "N"]
    digits = len(f"{claim.size / claim.step:.0f}".rstrip("0"))
    if len(used) > min(digits + 1, _MOST_OPERANDS) or max(used.values(), default=3) > 2:
        return False
    kinds = {each.size for each in constants}  # a loan's payment has its monthly rate twice
    if used.total() > len(used) + 1 or len(constants) > digits or len(kinds) > _MOST_CONSTANTS:
        return False
    if not all(is_constant(each, divides=words[each.start - 1] in "/^") for each in constants):
        return False
    if len(used) == 1 and not (used.total() == 1 and all(_changes_period(each, claim) for each in constants)):
        return False  # a number times 1,000 is that number at the wrong scale
    if any(_is_nudged(node, constants) for node in tree.walk() if node.op in ("+", "-")):
        return False

    # Each operand must matter: N1 / N1 would be a way to write any whole number.
    def value(nudged: str = "") -> float:
        return tree.value(lambda each: each.size * (1.1 if words[each.start] == nudged else 1))

    return tree.is_calculation and not any(math.isclose(value(word), value()) for word in used)


def _only_rescales(tree: Node, words: list[str], claim: Amount, scales: Collection[float]) -> bool:
    """A sum times 1,000 is that sum at the wrong scale, unless the evidence or the figure has that scale."""
    products = [node for node in tree.walk() if node.op in ("*", "/", "^")]
    factors = [
        [part for part in node.parts if all(words[each.start][0] != "N" for each in part.amounts)]
        for node in products
    ]
    if claim.unit == PERCENT or not all(factors):
        return False  # a percentage needs its 100, and so does a product with one
    sizes = (each.size for parts in factors for part in parts for each in part.amounts)
    known = {claim.scale, *scales, *(1 / each for each in scales)}
    return any(size >= 100 and math.log10(size).is_integer() and size not in known for size in sizes)


def _changes_period(constant: Amount, claim: Amount) -> bool:
    return constant.size in _CALENDAR or (constant.size in (1, 100) and claim.unit == PERCENT)


def _is_nudged(node: Node, constants: list[Amount]) -> bool:
    """An added constant moves a result anywhere. Only "1 + rate", "1 - rate" and "100 - percent" may."""
    for part, other in (node.parts, node.parts[::-1]):
        if all(each in constants for each in part.amounts):
            size = abs(other.value(lambda each: each.size / (100 if each.unit == PERCENT else 1)))
            is_rate = other.op in ("/", "^") or size < 1
            whole = part.amount.size if part.amount else 0
            return not ((whole == 1 and is_rate) or (whole == 100 and size < 100 and node.op == "-"))
    return False
