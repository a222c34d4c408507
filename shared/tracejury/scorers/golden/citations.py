"""Does the answer cite the right sources, and did the agent really read them?"""

from tracejury.scorers.golden.base import GoldenScorer, shows_its_work
from tracejury.scorers.golden.sources import Sources
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Kind, Status, Verdict

PASSING_F1 = 0.7
_LISTED = 50


class CiteF1(GoldenScorer):
    """A value, with a status beside it so that it can be a case's grader."""

    name = "cite_f1"
    kind = Kind.CODE

    def against(self, turn: Turn, wanted: Expectations) -> Verdict:
        expected = wanted.expected_sources
        if not expected:
            return self.lacks("expected_sources")
        sources = Sources(turn, expected)
        cited = sources.cited
        missing = [each for each in expected if not any(sources.same(one, each) for one in cited)]
        extra = [one for one in cited if not any(sources.same(one, each) for each in expected)]
        found, right = len(expected) - len(missing), len(cited) - len(extra)
        precision, recall = right / len(cited) if cited else 0.0, found / len(expected)
        f1 = round(2 * precision * recall / (precision + recall), 6) if right else 0.0
        return Verdict(
            Status.PASSED if f1 >= PASSING_F1 else Status.FAILED,
            f1,
            self.say("cited", found=found, expected=len(expected), right=right, cited=len(cited)),
            {"precision": precision, "recall": recall, "missing": missing, "extra": extra[:_LISTED]},
        )


class CitationCount(GoldenScorer):
    name = "citation_count"
    kind = Kind.MEASUREMENT

    def against(self, turn: Turn, wanted: Expectations) -> Verdict:
        return Verdict(value=len(Sources(turn, wanted.expected_sources).cited))


class CitationsResolve(GoldenScorer):
    name = "citations_resolve"
    kind = Kind.CODE

    def against(self, turn: Turn, wanted: Expectations) -> Verdict:
        sources = Sources(turn, wanted.expected_sources)
        if not sources.cited:
            return Verdict(Status.NOT_APPLICABLE, reason=self.say("uncited"))
        dangling = [each for each in sources.cited if not sources.was_retrieved(each)]
        if not dangling:
            return Verdict(Status.PASSED, reason=self.say("resolved"))
        # A provider's own web search shows its call and hides its results.
        unseen = any(
            not call.error and (result is None or (result.content is None and not result.error))
            for call, result in turn.tool_uses
        )
        if unseen or not shows_its_work(turn):
            return Verdict(Status.NOT_ASSESSABLE, reason=self.say("opaque"))
        reason = self.say("dangling", sources=", ".join(dangling[:5]))
        return Verdict(Status.FAILED, reason=reason, details={"dangling": dangling[:_LISTED]})
