"""Golden cases: questions whose right handling people have written down."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict

from tracejury.errors import BadInput
from tracejury.settings import Settings
from tracejury.turn import Expectations

CONVERSATION_SCORERS = ("context_retention", "conversation_completeness")
_READ_THE_EXPECTED_ANSWER = ("exact_match", "correctness", "format_valid")
_PLACE = {"turns", "last_turn"}  # worked out from the rows, never stored


class Case(BaseModel):
    """One row of a set: a single-turn case, or one turn of a conversation."""

    model_config = ConfigDict(frozen=True)

    id: str
    question: str
    expectations: Expectations = Expectations()
    category: str | None = None
    grader: str | None = None
    conversation: str | None = None
    turn: int | None = None
    origin: str | None = None  # a file and row, or a trace
    approved_by: str | None = None

    def content(self) -> dict[str, Any]:
        """What is asked and expected, by column, as JSON. Who wrote it does not make it another case."""
        own = self.model_dump(exclude={"expectations", "origin", "approved_by"})
        return own | self.expectations.model_dump(mode="json", exclude=_PLACE)


@dataclass(frozen=True)
class Scenario:
    """What is run, and succeeds or fails, as one: a single row, or a conversation's rows in order."""

    id: str  # the row's id, or the conversation's name
    turns: tuple[Case, ...]

    @property
    def is_multi_turn(self) -> bool:
        return len(self.turns) > 1

    @property
    def category(self) -> str | None:
        return next((case.category for case in self.turns if case.category), None)

    @property
    def is_open_ended(self) -> bool:
        return all(map(is_open_ended, self.turns))


@dataclass(frozen=True)
class GoldenVersion:
    set_name: str
    number: int
    rules: list[str] | None  # None: the default, which is the shipped list unless rules_file is set
    cases: tuple[Case, ...]

    @property
    def scenarios(self) -> list[Scenario]:
        return group(self.cases)


@dataclass(frozen=True)
class Change:
    before: Case
    after: Case

    @property
    def columns(self) -> dict[str, tuple[Any, Any]]:
        """The old and the new value of each column that differs."""
        old, new = self.before.content(), self.after.content()
        return {name: (old[name], new[name]) for name in old if old[name] != new[name]}


@dataclass(frozen=True)
class Diff:
    added: list[Case]
    removed: list[Case]
    changed: list[Change]
    rules: tuple[list[str] | None, list[str] | None] | None  # before and after, if they differ

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.rules)


def group(cases: Iterable[Case]) -> list[Scenario]:
    """In the order of their first rows. Each row's expectations then know its place in the conversation."""
    rows: dict[str, list[Case]] = {}
    for case in cases:
        rows.setdefault(case.conversation or case.id, []).append(case)
    return [Scenario(name, _placed(sorted(each, key=lambda c: c.turn or 0))) for name, each in rows.items()]


def _placed(turns: list[Case]) -> tuple[Case, ...]:
    def placed(case: Case) -> Case:
        place = {"turns": len(turns), "last_turn": case is turns[-1]}
        return case.model_copy(update={"expectations": case.expectations.model_copy(update=place)})

    return tuple(map(placed, turns))


def answer_graders(case: Case) -> list[str]:
    """The grader that the case names, and `exact_match` for an expected answer that it does not compare."""
    wanted = case.expectations
    # People fill a grader down the whole conversation, but these speak only at its end.
    too_early = case.grader in CONVERSATION_SCORERS and not wanted.last_turn
    named = [case.grader] if case.grader and not too_early else []
    uncompared = wanted.expected_answer is not None and all(map(_ignores_the_expected_answer, named))
    return ["exact_match", *named] if uncompared else named


@cache
def _ignores_the_expected_answer(grader: str) -> bool:
    """A user's own grader is taken to compare it."""
    from tracejury.scorers.catalog import default_scorers, optional_scorers  # slow to import

    settings = Settings.model_construct()
    built_in = {each.name for each in (*default_scorers(settings), *optional_scorers(settings))}
    return grader in built_in and grader not in _READ_THE_EXPECTED_ANSWER


def graders_of(case: Case) -> list[str]:
    """The scorers that must all pass for this row of a scenario to succeed: one for each expectation."""
    wanted = case.expectations
    others = {
        "expected_tools_called": wanted.expected_tools or wanted.expected_arguments,
        "cite_f1": wanted.expected_sources,
        "expectations_guidelines": wanted.guidelines,
    }
    names = [*answer_graders(case), *(name for name, expectation in others.items() if expectation)]
    return list(dict.fromkeys(names)) or ["format_valid"]


def is_open_ended(case: Case) -> bool:
    """Its success says that an answer came in due form, and nothing of its quality."""
    return graders_of(case) == ["format_valid"]


def diff(before: GoldenVersion, after: GoldenVersion) -> Diff:
    old, new = ({case.id: case for case in version.cases} for version in (before, after))
    changes = (Change(old[case.id], case) for case in after.cases if case.id in old)
    return Diff(
        added=[case for case in after.cases if case.id not in old],
        removed=[case for case in before.cases if case.id not in new],
        changed=[change for change in changes if change.columns],
        rules=None if before.rules == after.rules else (before.rules, after.rules),
    )


class BadCase(BadInput):
    def __init__(self, case: Case, cause: str) -> None:
        super().__init__(f"Case {case.id!r}: {cause}")
        self.case, self.cause = case, cause


def check(cases: Sequence[Case]) -> None:
    """Raises for the first row that could not be run, or could never succeed."""
    conversations = Counter(case.conversation for case in cases)
    ids: set[str] = set()
    places: set[tuple[str, int]] = set()
    for case in cases:
        if not case.id.strip() or not case.question.strip():
            raise BadCase(case, "it needs an id and a question.")
        if case.id in ids:
            raise BadCase(case, f"the id {case.id!r} is used twice: give each row its own.")
        ids.add(case.id)
        if case.conversation is None:
            if case.id in conversations:
                raise BadCase(case, f"the id {case.id!r} is also a conversation's name: rename one.")
        elif case.turn is None:
            raise BadCase(case, f"it is in conversation {case.conversation!r} but has no turn: number it.")
        elif (case.conversation, case.turn) in places:
            raise BadCase(case, f"conversation {case.conversation!r} has turn {case.turn} twice: renumber.")
        else:
            places.add((case.conversation, case.turn))
        if need := _unmet_need(case, bool(case.conversation) and conversations[case.conversation] > 1):
            raise BadCase(case, f"the grader {case.grader} needs {need}: add that, or name another grader.")


def _unmet_need(case: Case, multi_turn: bool) -> str | None:
    wanted = case.expectations
    needs = {
        "exact_match": ("an expected_answer", wanted.expected_answer),
        "correctness": ("an expected_answer", wanted.expected_answer),
        "cite_f1": ("expected_sources", wanted.expected_sources),
        "expectations_guidelines": ("guidelines", wanted.guidelines),
        "expected_tools_called": ("expected_tools", wanted.expected_tools or wanted.expected_arguments),
        **dict.fromkeys(CONVERSATION_SCORERS, ("a conversation of two turns or more", multi_turn)),
    }
    need, met = needs.get(case.grader or "", (None, True))
    return None if met else need
