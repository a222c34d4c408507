"""A formula that gives one figure of an answer may give another for another year: "0.78, down from 0.89"."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.known import Known
from tracejury.scorers.grounding.shown.arithmetic import Node, Token, parse
from tracejury.scorers.grounding.shown.equations import Expression
from tracejury.scorers.grounding.shown.results import Match, Worked
from tracejury.scorers.grounding.units import PERCENT
from tracejury.scorers.grounding.unshown.operations import Operand
from tracejury.scorers.grounding.unshown.series import Column, rows_of

_MOST_KEPT, _MOST_OPERANDS = 12, 16
_MOST_FACTS = 3000
_PART = re.compile(r"\{\w+\}|\d+|\S")


class Precedents:
    def __init__(self, known: Known) -> None:
        self._known = known
        self._formulas: list[Node] = []
        self._steps: dict[float, Node] = {}  # the same, by the size of the figure that each gives
        self._facts: dict[int, Fact] = {}  # that their operands quote, by the operands' starts
        self._places = count(-1, -1)  # starts for operands that the answer does not state

    def add_shown(self, expression: Expression, quoted: Mapping[int, Fact], claimed: Collection[int]) -> None:
        self._facts |= {
            each.start: quoted[each.start] for each in expression.tree.amounts if each.start in quoted
        }
        self._add(expression.tree, expression.result, claimed)

    def add_found(self, result: Operand, claim: Amount) -> None:
        operands: set[int] = set()
        if tree := parse(list(self._tokens(result, operands))):
            self._add(tree, claim, operands)

    def _add(self, tree: Node, result: Amount | None, operands: Collection[int]) -> None:
        """Only if each of its operands stands in the evidence, or was worked out from what does."""

        def unfolded(node: Node) -> Node:
            if node.amount and node.amount.start in operands and node.amount.start not in self._facts:
                return self._steps[node.amount.size]
            return Node(node.op, tuple(map(unfolded, node.parts)), node.amount)

        with suppress(KeyError):
            if 1 < len((formula := unfolded(tree)).amounts) <= _MOST_OPERANDS:
                self._formulas.append(formula)
                self._steps |= {result.size: formula, result.size / result.scale: formula} if result else {}

    def _tokens(self, operand: Operand, operands: set[int]) -> Iterator[Token]:
        if not operand.template:
            written, start = operand.fact.written, next(self._places)
            operands.add(start)
            self._facts |= {start: operand.origin} if operand.origin else {}
            unit, scale = (written.unit, written.scale) if written else ("", 1)
            yield from ["-"] * (operand.value < 0)
            yield Amount(start, start, abs(operand.value), 1, unit, scale)
            return
        added = "+".join(f"{{{number}}}" for number in range(len(operand.parts)))
        template = operand.template.replace("{count}", str(len(operand.parts))).replace("{all}", added)
        for part in _PART.findall(template.replace("−", "-").replace("×", "*")):
            if part[0] == "{":
                yield from ("(", *self._tokens(operand.parts[int(part[1:-1])], operands), ")")
            else:
                yield Amount(start := next(self._places), start, float(part), 1) if part.isdigit() else part

    def giving(self, claim: Amount, is_change: bool) -> tuple[Match, str] | None:
        for tree in self._formulas[-_MOST_KEPT:] if claim.size >= 9.5 * claim.step else ():
            facts = {
                each.start: self._facts[each.start] for each in tree.amounts if each.start in self._facts
            }
            for years in (-1, 1, -2, 2) if facts else ():
                moved = {start: self._moved(fact, years) for start, fact in facts.items()}
                ratios = {s: abs(f.value / facts[s].value) for s, f in moved.items() if f and facts[s].value}
                if len(ratios) == len(facts):
                    other, shown = _scaled(tree, ratios), _shown(tree, moved)
                    ways = [(other, shown)]
                    if is_change and years == -1:
                        gap, text = Node("-", (tree, other)), f"({_shown(tree, {**facts})}) - ({shown})"
                        is_relative = claim.unit == PERCENT
                        ways += [
                            (Node("/", (gap, other)), f"({text}) / ({shown})") if is_relative else (gap, text)
                        ]
                    for way, formula in ways:
                        sign = 0 if way is other else claim.sign
                        if match := Worked([way], {}, self._known.scales).match(claim, sign):
                            return match, formula
        return None

    def _moved(self, fact: Fact, years: int) -> Fact | None:
        (nth, year), row = self._columns.get(fact, ((0, 0), {}))
        return row.get((nth, year + years))

    @cached_property
    def _columns(self) -> dict[Fact, tuple[Column, dict[Column, Fact]]]:
        rows = rows_of(self._known.evidence.facts[:_MOST_FACTS])
        return {fact: (column, row) for row in rows for column, fact in row.items()}


def _scaled(tree: Node, ratios: Mapping[int, float]) -> Node:
    if tree.op == "()":
        return _scaled(tree.parts[0], ratios)
    amount = tree.amount and replace(tree.amount, size=tree.amount.size * ratios.get(tree.amount.start, 1))
    return Node(tree.op, tuple(_scaled(part, ratios) for part in tree.parts), amount)


def _shown(tree: Node, facts: Mapping[int, Fact | None]) -> str:
    if tree.amount:
        return str(facts.get(tree.amount.start) or f"{tree.amount.size:g}").lstrip("-")
    parts = [
        f"({_shown(part, facts)})" if part.is_calculation else _shown(part, facts) for part in tree.parts
    ]
    return f" {tree.op} ".join(parts) if len(parts) == 2 else "-" * (tree.op == "neg") + parts[0]
