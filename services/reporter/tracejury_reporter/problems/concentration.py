"""The tag value in which a problem is concentrated, if that is beyond chance.

A value that ran beside others, as a canary does, is compared with the answers of the same minutes. One that
replaced another, as a release does, has no such answers, so the problem must begin with it, and last while it
runs. `benchmarks/concentration.py` measures both.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from tracejury.erasure import GONE
from tracejury_reporter.problems.model import Concentration
from tracejury_reporter.statistics.groups import Array, is_on_time, is_step
from tracejury_reporter.tags.answers import RESERVED, Answers, Division
from tracejury_reporter.tags.choosing import divisions

FALSE_ALARMS = 0.05
_FEWEST = 3  # answers with the problem
_LEAST_SHARE, _LEAST_RATIO = 0.2, 2  # of the problem's answers, and of the value's rate to the rest's
_LEAST_FIT = 1.9  # a log-likelihood ratio, at which p is 0.05 before any correction
# Set after the answer, by what happened: it repeats the failure and does not explain it.
_OUTCOME = re.compile(
    r"\b(?:err|errors?|errored|exceptions?|fail\w*|crash\w*|timeout|timed out|outcome|success\w*|succeeded|ok"
    r"|feedback|thumbs?|liked|dislike\w*|verdict|passed|reviewed|retr(?:y|ies|ied)|escalat\w+|hallucinat\w+"
    r"|(?:finish|stop|end|exit) (?:reason|code)|status code)\b"
    r"|^(?:(?:http|rpc|otel|request|response|answer|tool|trace|run|agent|llm|final|eval|user) )*"
    r"(?:status|result|rating|score)$|오류|에러|실패|성공|예외|피드백|재시도|^(?:처리|응답)? ?(?:상태|결과)$"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")


def concentrations(answers: Answers, affected: Mapping[int, Sequence[str]]) -> dict[int, Concentration]:
    """`affected` has each problem's traces."""
    tried = [_Tag(answers, each) for each in divisions(answers).values() if not is_outcome(each.tag)]
    if not (tried := [each for each in tried if each.values]):
        return {}
    rows = answers.rows_of([trace_id for each in affected.values() for trace_id in each])
    by_problem = np.split(rows, np.cumsum([len(each) for each in affected.values()])[:-1])
    found = {
        problem: _strongest(tried, own[own >= 0]) for problem, own in zip(affected, by_problem, strict=True)
    }
    return {problem: each for problem, each in found.items() if each}


def is_outcome(text: str) -> bool:
    return bool(_OUTCOME.search(_WORD_START.sub(" ", text).lower()))


class _Tag:
    """The questions that can be compared by one tag, and the values that may be named."""

    def __init__(self, answers: Answers, division: Division) -> None:
        self.division, names, group = division, division.names, division.groups.group
        self.counted = answers.known & answers.column("asked") & ~answers.left_by_crashes(division)[group]
        self.rows = np.flatnonzero(self.counted)
        self.sizes = np.bincount(group[self.rows], minlength=len(names))
        self.values = [
            number
            for number, name in enumerate(names[: -len(RESERVED)])
            if _FEWEST <= self.sizes[number] < len(self.rows) and name not in GONE and not is_outcome(name)
        ]

    @cached_property
    def has_release(self) -> bool:
        """Whether a value took the place of another."""
        groups = self.division.groups
        first, beside = groups.group[self.rows[0]], groups.side_by_side(self.rows)
        return any(each != first and not beside[each] for each in self.values)

    def suspects(self, failed: Array) -> Iterator[tuple[float, int, Concentration]]:
        """The values with too many of the failures, by a quick test that allows for nothing."""
        from scipy.special import xlogy

        counts = np.bincount(
            self.division.groups.group[failed[self.counted[failed]]], minlength=len(self.sizes)
        )
        total, everyone = int(counts.sum()), len(self.rows)
        for number in self.values:
            own, size = int(counts[number]), int(self.sizes[number])
            rest, others = total - own, everyone - size
            if own >= max(_FEWEST, _LEAST_SHARE * len(failed)) and own * others >= _LEAST_RATIO * rest * size:
                cells = np.array([[own, size - own], [rest, others - rest]])
                fit = xlogy(
                    cells, cells * everyone / np.maximum(np.outer(cells.sum(1), cells.sum(0)), 1)
                ).sum()
                if fit > _LEAST_FIT:
                    name = self.division.names[number]
                    yield (
                        round(fit, 6),
                        number,
                        Concentration(
                            tag=self.division.tag,
                            value=name,
                            answers=own,
                            of=size,
                            other_answers=rest,
                            other_of=others,
                        ),
                    )


def _strongest(tried: list[_Tag], failed: Array) -> Concentration | None:
    """Of tags that go together, the one that parts the failures from the rest best."""
    # Half of the allowance goes to each kind of evidence, shared among all the values (Bonferroni).
    level = FALSE_ALARMS / 2 / sum(len(each.values) for each in tried)
    has_problem = np.zeros(len(tried[0].counted), bool)
    has_problem[failed] = True
    suspects = [(tag, *each) for tag in tried for each in tag.suspects(failed)]
    for tag, _, number, found in sorted(suspects, key=lambda each: -each[1]):
        groups, outcome = tag.division.groups, has_problem[tag.rows]
        if groups.chances(tag.rows, outcome, same_time=True).higher[number] <= level:
            return found
        inside = groups.group[tag.rows] == number
        if (
            tag.has_release
            and groups.chances(tag.rows, outcome, same_time=False, within=True).higher[number] <= level
            and is_step(inside, outcome)
            and is_on_time(inside, outcome)
        ):
            return found
    return None
