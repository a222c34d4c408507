"""Which scorers decide a run's attempts, and which of them cannot run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tracejury.errors import BadInput
from tracejury.golden.cases import Case, answer_graders, graders_of
from tracejury.scorers.selection import Selection
from tracejury.settings.scorers import MUST_PASS
from tracejury.settings.spelling import nearest
from tracejury.verdict import Kind

_OFF, _NO_JUDGE = "it is switched off", "no judge is configured"


@dataclass(frozen=True)
class Rule:
    must_pass: tuple[str, ...] = ()  # those that can run
    unchecked: Mapping[str, str] = field(default_factory=dict)  # by scorer, why it cannot


def rule_for(cases: Iterable[Case], selection: Selection) -> Rule:
    """Refuses cases that could not be graded. Beside a case's grader or answer, the rest may go unchecked."""
    unchecked = {}
    for case in cases:
        needed = answer_graders(case) or graders_of(case)
        for name in graders_of(case):
            if cause := _obstacle(selection, name, case.grader):
                if name in needed:
                    raise _refusal(f"Case {case.id!r} is graded by {name}", name, cause, selection)
                unchecked[name] = cause
            elif selection.scorers[name].kind == Kind.MEASUREMENT:
                raise BadInput(
                    f"Case {case.id!r} is graded by {name}, which measures but never passes or fails: "
                    "name another grader."
                )
    must_pass = []
    for name in dict.fromkeys(selection.settings.must_pass):
        if cause := _obstacle(selection, name, None):
            if cause == _OFF and name not in MUST_PASS:
                raise _refusal(f"must_pass names {name}", name, cause, selection)
            unchecked[name] = cause
        elif selection.scorers[name].kind == Kind.MEASUREMENT:
            raise BadInput(f"must_pass names {name}, which measures but never passes or fails: take it out.")
        else:
            must_pass.append(name)
    return Rule(tuple(sorted(must_pass)), unchecked)


def _obstacle(selection: Selection, name: str, grader: str | None) -> str | None:
    versions = selection.versions("", golden=True, grader=grader)
    return _OFF if name not in versions else _NO_JUDGE if versions[name] is None else None


def _refusal(named: str, name: str, cause: str, selection: Selection) -> BadInput:
    if cause == _NO_JUDGE:
        return BadInput(f"{named}, which needs a judge: set TRACEJURY_JUDGE_MODEL to a litellm model.")
    hint = name not in selection.scorers and nearest(name, selection.scorers)
    advice = hint or " Check scorers_on, scorers_off and own_scorers."
    return BadInput(f"{named}, and no such scorer is switched on.{advice}")
