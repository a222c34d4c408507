"""What two runs still have in common after the golden set or a scorer has changed."""

from collections.abc import Collection, Mapping

from tracejury.db.queries.attempts import Attempt, trials_by_case
from tracejury.golden.pass_k import pass_at_k
from tracejury_reporter.experiments.measures import Measures

ByCase = Mapping[str, list[Attempt]]


def unlike_cases(a: ByCase, b: ByCase, changed: Collection[str]) -> dict[str, list[str]]:
    """The cases that both ran and that cannot be paired.

    An `edited` one is another case. A `rescored` one has another result, which a changed scorer may explain.
    """
    both = sorted(a.keys() & b.keys())
    edited = {case for case in both if a[case][0].case_hash != b[case][0].case_hash}
    rescored = [
        case
        for case in both
        if case not in edited
        and any(each.failed_by in changed for each in (*a[case], *b[case]))
        and _rate(a[case]) != _rate(b[case])
    ]
    return {"edited": sorted(edited), "rescored": rescored}


def common(measures: Measures, unlike: Mapping[str, list[str]], changed: Collection[str]) -> Measures:
    """The measures without those cases, and without the changed scorers' own."""
    left_out = {case for cases in unlike.values() for case in cases}
    return {
        name: {case: values for case, values in cases.items() if case not in left_out}
        for name, cases in measures.items()
        if name not in changed
    }


def _rate(made: list[Attempt]) -> float | None:
    return pass_at_k(trials_by_case(made).values(), 1)
