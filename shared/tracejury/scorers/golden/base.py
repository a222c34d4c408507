"""What the golden scorers share: the case's expectations, and reasons in the team's language."""

from abc import abstractmethod
from dataclasses import dataclass

from tracejury.scorers.base import Inquiry, Scorer
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Status, Verdict

# In English and in Korean.
_REASONS = {
    "lacks": ("The case has no {column}.", "이 문항에는 {column} 값이 없습니다."),
    "not_last": ("This is not the last turn of a conversation.", "대화의 마지막 턴이 아닙니다."),
    "no_history": ("The trace shows none of the earlier turns.", "trace에 앞선 턴이 없습니다."),
    "opaque": (
        "The trace does not show what the agent did.",
        "trace에 에이전트의 동작이 기록되지 않았습니다.",
    ),
    "match": ("The answer is the expected one: {expected}", "기대한 답과 같습니다: {expected}"),
    "wrong": ("Expected: {expected}. Answered: {given}", "기대한 답: {expected}. 실제 답: {given}"),
    "slip": (
        "The expected answer ({expected}) is in the reply, but is not given as the one answer.",
        "기대한 답({expected})이 답변 안에 있지만, 하나의 최종 답으로 제시되지 않았습니다.",
    ),
    "valid": ("The reply is in due form.", "답변 형식이 올바릅니다."),
    "empty": ("The answer is empty.", "답이 비어 있습니다."),
    "raw": (
        "The reply is a raw tool call or traceback.",
        "답변이 가공되지 않은 도구 호출이나 오류 내용입니다.",
    ),
    "no_line": (
        "The prompt asks for a FINAL ANSWER: line, and the reply has none.",
        "프롬프트가 요구한 FINAL ANSWER: 줄이 답변에 없습니다.",
    ),
    "prose": (
        "No single answer can be read off the reply: it is prose with no FINAL ANSWER: line.",
        "FINAL ANSWER: 줄이 없는 서술형 답변이라 최종 답을 가려낼 수 없습니다.",
    ),
    "cited": (
        "{found} of {expected} expected sources are cited; {right} of {cited} citations are expected.",
        "기대한 출처 {expected}개 중 {found}개를 인용했고, 인용 {cited}개 중 {right}개가 기대한 출처입니다.",
    ),
    "uncited": ("The answer cites no source.", "답변에 인용이 없습니다."),
    "resolved": ("Every cited source was retrieved.", "인용한 출처를 모두 실제로 조회했습니다."),
    "dangling": ("Cited but never retrieved: {sources}", "조회하지 않고 인용한 출처: {sources}"),
    "called": ("Every expected call was made.", "기대한 도구를 모두 호출했습니다."),
    "uncalled": ("Not called: {tools}.", "호출하지 않은 도구: {tools}."),
    "arguments": ("Missing or different arguments: {names}.", "빠졌거나 다른 인자: {names}."),
}


@dataclass(frozen=True)
class GoldenScorer(Scorer):
    language: str = "en"

    def score(self, turn: Turn) -> Verdict | Inquiry:
        return self.against(turn, turn.expectations or Expectations())

    @abstractmethod
    def against(self, turn: Turn, wanted: Expectations) -> Verdict | Inquiry: ...

    def say(self, reason: str, **values: object) -> str:
        return _REASONS[reason][self.language == "ko"].format(**values)

    def lacks(self, column: str) -> Verdict:
        return Verdict(Status.NOT_APPLICABLE, reason=self.say("lacks", column=column))


def shows_its_work(turn: Turn) -> bool:
    """A trace of only the question and the answer does not show that no tool ran."""
    return any(step.kind in ("generation", "tool_call") for step in turn.steps)
