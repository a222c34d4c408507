"""An audit in words, the same in the terminal, a digest and a page."""

from tracejury.catalog import Catalog
from tracejury.numerals import percent
from tracejury_reporter.review.audit.results import FIRST_ESTIMATE, Audit


class AuditWording:
    def __init__(self, audit: Audit, language: str) -> None:
        self._audit, self._say = audit, Catalog(__file__, language)

    @property
    def period(self) -> str:
        since, until = self._audit.since, self._audit.until
        return str(since) if since == until else self._say("period", since=since, until=until)

    @property
    def interval(self) -> str:
        low, high = map(percent, self._audit.interval or (None, None))
        return self._say("interval", low=low, high=high)

    @property
    def correction(self) -> str:
        """Only for a place beside the rate that it corrects."""
        return self._say("correction", rate=percent(self._audit.corrected_rate), interval=self.interval)

    @property
    def headline(self) -> str:
        audit = self._audit
        named = {"scorer": audit.scorer, "period": self.period, "rate": percent(audit.rate)}
        if audit.interval is None:
            return self._say("headline_unrated", **named)
        return self._say("headline", **named, correction=self.correction)

    @property
    def details(self) -> list[str]:
        """At most four, which is what Slack shows."""
        audit, say = self._audit, self._say
        counts = {"verdicts": audit.verdicts, "ruled": audit.ruled, "size": audit.size}
        lines = [say("about", number=audit.number, version=audit.version, **counts)]
        if audit.changed:
            lines.append(say("changed"))
        doubts = [say("undecided", count=len(audit.undecided))] if audit.undecided else []
        if behind := audit.ruled - audit.counted:
            doubts.append(say("behind", count=behind, position=audit.counted + 1))
        return [line for line in (*lines, " ".join(doubts), self._prospect()) if line]

    def _prospect(self) -> str:
        audit, say = self._audit, self._say
        if audit.interval is None:
            return say("too_few", count=min(FIRST_ESTIMATE, audit.size)) if not audit.undecided else ""
        if audit.rulings_to_halve is None:
            return say("no_halving")
        return say("to_halve", count=audit.rulings_to_halve) if audit.rulings_to_halve else say("exact")
