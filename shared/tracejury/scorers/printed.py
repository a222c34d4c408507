"""Reads a value as Python prints it: a dict, `Result(content=[...])`, or pydantic's `a=1 b=2`."""

import ast
import re
from typing import Any

_LONGEST = 200_000
_OPENING = re.compile(r"""[{\[(]|[A-Za-z_][\w.]*\(\w+=|[a-z_]\w*=(?:['"\[{<]|None\b|True\b|False\b|\w+\()""")
# A string that was cut off is taken whole too: looking for its end from each quote in it would take minutes.
_PARTS = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|(?P<opaque><[^<>]{1,200}>)|(?<![, ])(?P<gap>\ )(?=\w+=)"""
)


def printed_value(text: str) -> Any:
    """The value, with each object as a dict of its fields. Any other text comes back as it is."""
    source = text.strip()
    if len(source) > _LONGEST or not (opening := _OPENING.match(source)):
        return text
    source = _PARTS.sub(_as_python, source)
    has_no_class = opening[0].partition("=")[0].isidentifier()
    try:
        value = _value(ast.parse(f"_({source})" if has_no_class else source, mode="eval").body)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, dict | list) else text


def _as_python(part: re.Match[str]) -> str:
    """An enum member prints as <Role.USER: 'user'>, and pydantic puts no comma between fields."""
    if part["opaque"]:
        return repr(part["opaque"].partition(": ")[2].strip("'>") or part["opaque"])
    return ", " if part["gap"] else part[0]


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Call(args=[], keywords=[_, *_] as fields):
            return {field.arg: _value(field.value) for field in fields}
        case ast.Call():
            return ast.unparse(node)  # a date, a Decimal, an exception
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {key and _value(key): _value(value) for key, value in zip(keys, values, strict=True)}
    return ast.literal_eval(node)
