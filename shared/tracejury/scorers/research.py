"""The research rubric: five criteria and their sum, from one call to the judge."""

from dataclasses import dataclass
from typing import Any

from pydantic import field_validator

from tracejury.catalog import Catalog
from tracejury.scorers.base import Excerpt, Inquiry, JudgeScorer, Reply, prompt
from tracejury.scorers.evidence import exchange, tool_calls
from tracejury.scorers.golden.sources import Sources
from tracejury.scorers.metrics.retrieval import has_results
from tracejury.scorers.tool_response import problem_in
from tracejury.turn import Turn
from tracejury.verdict import Status, Verdict

THRESHOLD = 0.7
CRITERIA = ("factual_accuracy", "citation_accuracy", "completeness", "source_quality", "tool_efficiency")
OVERALL = "overall_pass"

_REPLIES_CHARACTERS = 24_000  # shared among the calls
_CITATIONS = 50


class Marks(Reply):
    instructions = prompt("research_marks")

    rationale: str  # first, so that the model reasons before it decides
    factual_accuracy: float | None
    citation_accuracy: float | None
    completeness: float | None
    source_quality: float | None
    tool_efficiency: float | None

    @field_validator(*CRITERIA, mode="before")
    @classmethod
    def _in_words(cls, mark: Any) -> Any:
        return None if str(mark).lower().replace(" ", "_") == Status.NOT_ASSESSABLE else mark

    @field_validator(*CRITERIA)
    @classmethod
    def _on_the_scale(cls, mark: float | None) -> float | None:
        """Here and not in the schema, where some providers refuse bounds."""
        if mark is not None and not 0 <= mark <= 1:
            raise ValueError("a mark is from 0 to 1")
        return mark

    def verdict(self) -> Verdict:
        marks = {name: getattr(self, name) for name in CRITERIA}
        statuses = set(map(_status, marks.values()))
        worst = next(
            each for each in (Status.FAILED, Status.NOT_ASSESSABLE, Status.PASSED) if each in statuses
        )
        return Verdict(worst, reason=self.rationale.strip(), details={"marks": marks})


def _status(mark: float | None) -> Status:
    return Status.NOT_ASSESSABLE if mark is None else Status.PASSED if mark >= THRESHOLD else Status.FAILED


@dataclass(frozen=True)
class ResearchRubric(JudgeScorer):
    """Reports one of the criteria, or under the name OVERALL whether all of them pass."""

    joint = "research_rubric"

    name: str  # type: ignore[misc]
    language: str

    def score(self, turn: Turn) -> Verdict | Inquiry:
        quotes = {step.name: step.content for step in turn.steps if step.kind == "citation" and step.content}
        replies = [result for _, result in turn.tool_uses if result and not problem_in(result)]
        if not (quotes or any(has_results(reply.content) for reply in replies)):
            say = Catalog(__file__, self.language)
            return Verdict(Status.NOT_ASSESSABLE, reason=say("research.no_evidence"))
        sources = Sources(turn)
        citations = [
            {"source": each, "retrieved": sources.was_retrieved(each)}
            | ({"quote": Excerpt(quotes[each], 600)} if each in quotes else {})
            for each in sources.cited[:_CITATIONS]
        ]
        room = max(_REPLIES_CHARACTERS // max(len(turn.tool_uses), 1), 400)
        pack = {"calls": tool_calls(turn, result_chars=room), "citations": citations}
        return Inquiry(self.rubric, exchange(turn, earlier=2) | pack | {"answer": turn.answer}, Marks)

    def part_of(self, whole: Verdict) -> Verdict:
        if self.name == OVERALL or "marks" not in whole.details:
            return whole
        mark = whole.details["marks"][self.name]
        return Verdict(_status(mark), mark, whole.reason)

    def identity(self) -> object:
        """Without the name: they share one version, and so one call."""
        return [{"language": self.language, "rubric": self.rubric}, Marks.instructions, THRESHOLD]
