"""A digest put into words, and not yet into a format.

Every string here is one line of plain text and may hold users' words, so a renderer escapes them all.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tracejury.formats.crashes import Crash
from tracejury.numerals import percent
from tracejury_reporter.changes import wording as changes
from tracejury_reporter.changes.model import Change, News
from tracejury_reporter.digest import figures
from tracejury_reporter.digest.figures import RateRow
from tracejury_reporter.digest.model import Answer, Candidate, Crashed, Digest, Dislike, Rising
from tracejury_reporter.digest.nightly import NightlyResult
from tracejury_reporter.digest.scope import item_path
from tracejury_reporter.digest.wording import Wording, one_line
from tracejury_reporter.problems.model import Problem
from tracejury_reporter.review.audit.wording import AuditWording

_QUESTION, _REASON = 200, 500  # characters


class Link(NamedTuple):
    label: str
    url: str


class Item(NamedTuple):
    headline: str
    details: list[str]
    link: Link | None = None


class Section(NamedTuple):
    title: str
    items: list[Item]
    complete: bool = False  # a format with room lists all of these, and only the first of other kinds
    note: str = ""  # stands in place of items when there are none

    @property
    def heading(self) -> str:
        return f"{self.title} ({len(self.items):,})" if self.items else self.title

    def first(self, count: int) -> tuple[list[Item], int]:
        """Those items, and how many are left."""
        return self.items[:count], max(0, len(self.items) - count)


@dataclass(frozen=True)
class Outline:
    say: Wording
    title: str
    alerts: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    rates: list[RateRow] = field(default_factory=list)
    owners: dict[str, int] = field(default_factory=dict)  # dislikes
    sections: list[Section] = field(default_factory=list)
    link: Link | None = None
    lead: list[Section] = field(default_factory=list)  # these come before the facts and the rates
    news: str = ""  # the first of what changed

    @property
    def rate_titles(self) -> RateRow:
        return RateRow(*map(self.say, RateRow._fields))

    @property
    def owners_line(self) -> str:
        counts = " · ".join(f"{owner} {count:,}" for owner, count in self.owners.items())
        return f"{self.say('owners')}: {counts}"


def outline(digest: Digest, language: str, own_pages: bool = False) -> Outline:
    """`own_pages` links answers by path, whatever address the reporter had when the digest was made."""
    say = Wording(language)
    items = _Items(say, digest.labels, own_pages)
    own, late = ([each for each in digest.dislikes if each.late == late] for late in (False, True))
    audits = (AuditWording(each, language) for each in digest.audits)
    sections = [
        Section(say("audits"), [_audit(each) for each in audits], complete=True),
        Section(say("priority"), [items.rising(each) for each in digest.priority], complete=True),
        Section(say("golden"), [items.nightly(each) for each in digest.golden], complete=True),
        Section(say("dislikes"), [items.dislike(each) for each in own], complete=True),
        Section(say("late"), [items.dislike(each) for each in late], complete=True),
        Section(say("crashes"), [items.crashed(each) for each in digest.crashes]),
        Section(say("judge_missed"), [items.missed(each) for each in digest.judge_missed]),
        Section(say("judge_doubted"), [items.doubted(each) for each in digest.judge_doubted]),
        Section(say("candidates"), [items.candidate(each) for each in digest.candidates]),
    ]
    sections = [each for each in sections if each.items]
    owners = dict(Counter(name for each in digest.dislikes for name in _names(each.owner)).most_common())
    problems = [items.problem(each, language) for each in digest.problems]
    named = {"experiment": digest.experiment, "date": digest.date}
    link = Link(say("open_digest"), digest.link) if digest.link else None
    if not (digest.partial or digest.accounting.found or digest.likes or digest.ratings or own):
        return Outline(
            say, say("no_traces", **named), owners=owners, sections=sections, link=link if sections else None
        )
    lead = [Section(say("problems"), problems, complete=True)] if problems else []
    news = (
        [_change(each, digest, language, own_pages) for each in digest.changes.found]
        if digest.changes
        else []
    )
    # A day without answers has not been seen to be as usual.
    if digest.changes and (news or digest.crash_counts.total):
        calm = "" if news else changes.all_calm(digest.changes, language)
        lead.insert(0, Section(changes.heading(language), news, True, calm))
    return Outline(
        say,
        say("title_partial" if digest.partial else "title", **named),
        figures.alerts(digest, say),
        figures.facts(digest, say),
        figures.rate_rows(digest, say, language),
        owners,
        sections,
        link,
        lead,
        news[0].headline if news else "",
    )


def _change(change: Change, digest: Digest, language: str, own_pages: bool) -> Item:
    label, headline, details = changes.worded(change, language)
    address = changes.path_of(change, digest.experiment, digest.date) if own_pages else change.link
    link = Link(Wording(language)("open_change"), address) if address else None
    return Item(headline if change.kind == News.DROP else f"{label}: {headline}", [" · ".join(details)], link)


def _audit(words: AuditWording) -> Item:
    return Item(one_line(words.headline), [one_line(line) for line in words.details])


def _names(owner: str) -> list[str]:
    return [name for part in owner.split(",") if (name := one_line(part, 100))]


@dataclass(frozen=True)
class _Items:
    say: Wording
    labels: dict[str, str]
    own_pages: bool

    def problem(self, problem: Problem, language: str) -> Item:
        facts = [problem.state_in(language), problem.counts(language), self.say("owner", owner=problem.owner)]
        facts += (
            [one_line(problem.concentrated_in.worded(language), _REASON)] if problem.concentrated_in else []
        )
        address = f"/problems/{problem.id}" if self.own_pages else problem.link
        link = Link(self.say("open_problem"), address) if address else None
        return Item(one_line(problem.title(language)), [" · ".join([f"#{problem.id}", *facts])], link)

    def rising(self, rising: Rising) -> Item:
        category, weeks = self.say.category(rising.category, self.labels), " → ".join(map(str, rising.weeks))
        watch = [self.say("watch", scorers=", ".join(rising.scorers))] if rising.scorers else []
        headline = self.say("rising", category=category, weeks=weeks)
        return Item(headline, [" · ".join([*watch, self.say("owner", owner=rising.owner)])])

    def nightly(self, run: NightlyResult) -> Item:
        kind = self.say(f"kind_{run.kind or 'both'}")
        named = {"name": run.set_name, "version": run.version, "kind": kind, "variant": run.variant}
        details = [] if run.finished else [self.say("unfinished")]
        if run.unanswered:
            details.append(self.say("agent_down"))
        if run.rule_changed:
            details.append(self.say("rule_changed"))
        if run.undecided:
            details.append(self.say("undecided", count=run.undecided))
        for key, cases in (("newly_failing", run.newly_failing), ("newly_fixed", run.newly_fixed)):
            if cases:
                details.append(self.say(key, count=len(cases), cases=one_line(", ".join(cases), _QUESTION)))
        return Item(self.say("nightly", **named, rate=percent(run.pass_rate), cases=run.cases), details)

    def dislike(self, dislike: Dislike) -> Item:
        facts = self._filed(dislike, list(dislike.failed))
        if dislike.crashed:
            facts.append(self.say("crashed"))
        if dislike.late:
            facts.append(self.say("answered_on", date=dislike.date))
        return self._item(dislike, [self._reason(dislike), " · ".join(facts)])

    def crashed(self, crashed: Crashed) -> Item:
        error = one_line(Crash(crashed.error_type, crashed.message).error, _REASON)
        step = [self.say("failing_step", step=one_line(crashed.step, _QUESTION))] if crashed.step else []
        return self._item(crashed, [error or self.say("unknown_error"), *step])

    def missed(self, dislike: Dislike) -> Item:
        return self._item(dislike, [self._reason(dislike)])

    def doubted(self, answer: Answer) -> Item:
        return self._item(answer, [one_line(f"{scorer}: {why}") for scorer, why in answer.failed.items()])

    def candidate(self, candidate: Candidate) -> Item:
        counts = self.say("candidate", count=candidate.count, dislikes=candidate.dislikes)
        failures = [f"{scorer} {count:,}" for scorer, count in candidate.failures.items()]
        return self._item(candidate, [" · ".join([counts, *self._filed(candidate, failures)])])

    def _reason(self, dislike: Dislike) -> str:
        reason = one_line(dislike.reason or "", _REASON)
        return self.say("reason", reason=reason) if reason else self.say("no_reason")

    def _filed(self, answer: Dislike | Candidate, failed: Sequence[str]) -> list[str]:
        filed = [self.say.category(answer.category, self.labels), self.say("owner", owner=answer.owner)]
        return [*filed, self.say("failed", scorers=", ".join(failed))] if failed else filed

    def _item(self, answer: Answer, details: list[str]) -> Item:
        question = one_line(answer.question or "", _QUESTION)
        headline = f"“{question}”" if question else self.say(f"question_{answer.text_gone or 'not_read'}")
        if review := (item_path(answer.trace_id) if self.own_pages else answer.review_link):
            return Item(headline, details, Link(self.say("open_review"), review))
        if answer.link:
            return Item(headline, details, Link(self.say("open_trace"), answer.link))
        return Item(headline, [*details, one_line(answer.trace_id)])
