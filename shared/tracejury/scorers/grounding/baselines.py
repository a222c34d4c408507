"""Comparisons that name their baseline: "52주 최고가 대비 28% 하락", "12% above the open"."""

import re
from collections.abc import Iterable
from dataclasses import replace

from tracejury.scorers.grounding.facts import Fact
from tracejury.scorers.grounding.fields import Field
from tracejury.scorers.grounding.operations import Line

_BASELINES = [
    re.compile(words, re.IGNORECASE)
    for words in (
        r"최고|고[가점]|\bhigh(?!er)|\bpeak",
        r"최저|저[가점]|\blow(?!er)|\bbottom",
        r"시가(?! ?총)|\bopen",
        r"정가|list price|regular price",
    )
]
_COMPARES = re.compile(r"대비|보다|에서|\b(?:from|below|above|off|since|than|vs)\b", re.IGNORECASE)
_CURRENT = re.compile(r"현재|종가|주가|판매가|current|close|price|last", re.IGNORECASE)
_AS_BASELINE = Field("before")  # fixes which way the change runs
_MOST = 6


def against_baseline(words: str, facts: Iterable[Fact]) -> list[Line]:
    """Pairs of a current price and the baseline that the words name, from one record or from the answer."""
    named = [baseline for baseline in _BASELINES if baseline.search(words)]
    if not named or not _COMPARES.search(words):
        return []
    bases, currents = [], []
    for fact in facts:
        label = _label(fact)
        if any(baseline.search(label) for baseline in named):
            bases.append(fact)
        elif _CURRENT.search(label) and not any(baseline.search(label) for baseline in _BASELINES):
            currents.append(fact)
    return [
        (current, replace(base, field=_AS_BASELINE))
        for base in bases[:_MOST]
        for current in [fact for fact in currents if fact.record is base.record and fact.unit == base.unit][
            :_MOST
        ]
    ]


def _label(fact: Fact) -> str:
    if fact.written and fact.in_prose:
        line: str = fact.record.content[max(fact.written.start - 80, 0) : fact.written.start].rpartition(
            "\n"
        )[2]
        return line.split("|")[1] if line.startswith("|") else line[-20:]
    return " ".join(fact.field.words)
