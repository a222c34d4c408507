"""Arithmetic as a tree: parsed from tokens, and evaluated under a given reading of its numbers."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.units import MONEY, PERCENT, dimension

Token = Amount | str  # a string is one of + - * / ^ ( )
MOST_TOKENS = 150

_RANK = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_APPLY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": math.pow}
# What formulas hold whatever their subject: percent, halves, and the calendar's and the clock's counts.
_CONSTANTS = frozenset([0, 0.001, 0.5, 2, 4, 12, 24, 52, 60, 360, 365, 366, *(10**n for n in range(13))])
_MOST_AVERAGED = 12


@dataclass(eq=False)
class Node:
    """An operation on its parts, or a number. "neg" negates; "()" is a number alone in brackets."""

    op: str
    parts: tuple["Node", ...] = ()
    amount: Amount | None = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def amounts(self) -> list[Amount]:
        return [node.amount for node in self.walk() if node.amount]

    @property
    def is_calculation(self) -> bool:
        return any(node.op in _RANK for node in self.walk())

    def value(self, of: Callable[[Amount], float], brackets: int = 1) -> float:
        """NaN where it has none. With `brackets` at -1, "(1,577)" is negative, as accounts write it."""
        if self.amount:
            return of(self.amount)
        values = [part.value(of, brackets) for part in self.parts]
        if len(values) == 1:
            return -values[0] if self.op == "neg" or (brackets < 0 < values[0]) else values[0]
        try:
            return float(_APPLY[self.op](*values))
        except (ArithmeticError, ValueError):
            return math.nan


def is_constant(amount: Amount, divides: bool = False) -> bool:
    """Whether a formula may hold this number of itself. `divides`: it follows a division sign."""
    if dimension(amount.unit) == PERCENT:
        return amount.size == 100
    number = amount.size if not amount.unit else amount.size / amount.scale
    if dimension(amount.unit) == MONEY or (amount.unit and amount.scale == 1 and not divides):
        return False
    return number in _CONSTANTS or (divides and number.is_integer() and number <= _MOST_AVERAGED)


def parse(tokens: Sequence[Token], as_spoken: bool = False) -> Node | None:
    """The tree, if the tokens are one whole expression.

    `as_spoken` forgives the brackets that writers leave out: "a - b / b" is taken from left to right,
    and "a / (b + c) / 2" divides by the average.
    """
    left = list(reversed(tokens))

    def expression(least: int) -> Node:
        node = term()
        while left and isinstance(op := left[-1], str) and op in _RANK:
            rank = 2 if as_spoken and op != "^" else _RANK[op]
            if rank < least:
                break
            left.pop()
            right = expression(rank + (op != "^"))
            if as_spoken and op == "/" and right.op == "+" and left[-1:] == ["/"]:
                right = Node(str(left.pop()), (right, term()))
            node = Node(op, (node, right))
        return node

    def term() -> Node:
        token = left.pop()
        if isinstance(token, Amount):
            return Node("", amount=token)
        if token in ("-", "+"):
            return Node("neg", (expression(3),)) if token == "-" else term()
        if token != "(":
            raise ValueError
        inner = expression(1)
        if left.pop() != ")":
            raise ValueError
        return Node("()", (inner,)) if inner.amount else inner

    try:
        tree = expression(1) if len(left) <= MOST_TOKENS else None
    except (IndexError, ValueError):
        return None
    return None if left else tree
