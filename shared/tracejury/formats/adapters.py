"""Runs every file of `conventions/` and then of `frameworks/` on the spans that it recognises.

An adapter is a module with `recognises(node) -> bool` and `read(node) -> None`. It works span by span,
because one trace often mixes several formats, and it goes by attributes and names, because MLflow does
not keep a span's instrumentation scope.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from tracejury.formats import chores, conventions, frameworks
from tracejury.formats.tree import Tree
from tracejury.tracking.trace import Span


@cache
def adapters() -> list[ModuleType]:
    folders = (conventions, frameworks)
    return [
        import_module(f"{each.__name__}.{file.name}")
        for each in folders
        for file in iter_modules(each.__path__)
    ]


def read_tree(spans: Sequence[Span]) -> Tree:
    tree = Tree(spans)
    for adapter in adapters():
        for node in tree.nodes:
            if adapter.recognises(node):
                adapter.read(node)
    tree.relate()
    if chores.set_aside(tree):
        tree.relate()
    return tree
