"""The head of a digest in words: what needs attention, the day's counts, and the scorers' rates."""

from typing import NamedTuple

from tracejury.numerals import dollars, number, percent
from tracejury.tally import Tally
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.wording import Wording, one_line
from tracejury_reporter.review.audit.wording import AuditWording

_LABELS = 8  # of one scorer


class RateRow(NamedTuple):
    scorer: str
    rate: str
    before: str
    remarks: str


def alerts(digest: Digest, say: Wording) -> list[str]:
    accounting, found = digest.accounting, []
    if digest.fetch != "complete":
        found.append(say("not_fetched" if digest.fetch == "none" else "fetch_incomplete", date=digest.date))
    if accounting.pending:
        found.append(say("pending", count=accounting.pending))
    if accounting.failed:
        found.append(say("set_aside", count=accounting.failed))
    if unread := digest.unread:
        found.append(
            say("unread", count=unread.count, total=unread.total, cause=say.cause(unread.cause, 400))
        )
        if unread.settings:
            found.append(say("unread_advice", settings=one_line(unread.settings, 400)))
    elif accounting.found and accounting.found == accounting.skipped.total():
        found.append(say("nothing_scored", date=digest.date))
    if digest.ratings:
        found.append(say("ratings", count=digest.ratings))
    if digest.judge_status != "ok":
        found.append(say(f"judge_{digest.judge_status}", error=say.cause(digest.judge_error or "", 300)))
    for name, each in digest.scorers.items():
        if each.dropped and each.before and not digest.changes:  # an edition that 0.1.0 stored
            found.append(
                say("dropped", scorer=name, rate=percent(each.day.rate), before=percent(each.before.rate))
            )
    return found


def facts(digest: Digest, say: Wording) -> list[str]:
    accounting, found = digest.accounting, []
    if accounting.found or digest.fetch != "none":
        found.append(say("accounting", **{**accounting.as_json(), "skipped": accounting.skipped.total()}))
    if accounting.skipped:
        counted = accounting.skipped.most_common()
        reasons = ", ".join(f"{say.cause(reason, 100)} {count:,}" for reason, count in counted)
        found.append(say("skipped", reasons=reasons))
    if (counts := digest.crash_counts).crashed:
        rates = {"rate": percent(counts.rate), "before": percent(digest.crash_rate_before)}
        found.append(say("crash_rate", count=counts.crashed, total=counts.total, **rates))
    if digest.like_ratio is None:
        found.append(say("no_thumbs"))
    else:
        ratio = percent(digest.like_ratio)
        found.append(say("thumbs", likes=digest.likes, dislikes=digest.dislike_count, ratio=ratio))
    labels = [_labels(each.day, say) for each in digest.scorers.values() if each.day.labels]
    return [line for line in (*found, _usage(digest, say), _judge(digest, say), *labels) if line]


def rate_rows(digest: Digest, say: Wording, language: str) -> list[RateRow]:
    rows = []
    for name, each in digest.scorers.items():
        if each.day.only_labels:
            continue
        flags = (
            ("remark_conversations", each.of_conversations),
            ("remark_dropped", each.dropped),
            ("remark_changed", each.changed),
        )
        remarks = [say(key) for key, raised in flags if raised] + _undecided(each.day, say)
        if audit := digest.audit_of(name):
            remarks.insert(0, AuditWording(audit, language).correction)
        rows.append(RateRow(one_line(name), _rate(each.day), _rate(each.before), ", ".join(remarks)))
    return rows


def _undecided(tally: Tally, say: Wording) -> list[str]:
    counts = {
        name: getattr(tally, name) for name in ("not_applicable", "not_assessable", "errored", "absent")
    }
    return [say(name, count=count) for name, count in counts.items() if count]


def _labels(tally: Tally, say: Wording) -> str:
    parts = [f"{label} {count:,}" for label, count in tally.commonest[:_LABELS]]
    if rest := sum(count for _, count in tally.commonest[_LABELS:]):
        parts.append(f"… {rest:,}")
    return one_line(f"{tally.scorer}: {' · '.join([*parts, *_undecided(tally, say)])}")


def _rate(tally: Tally | None) -> str:
    if tally is None or tally.rate is None:
        return "-"
    return f"{percent(tally.rate)} ({tally.passed:,}/{tally.passed + tally.failed:,})"


def _usage(digest: Digest, say: Wording) -> str:
    def total(key: str, value: object, known: int) -> str:
        figure = say(key, value=value)
        read = digest.accounting.scored + digest.crash_counts.crashed
        return say("known_for", figure=figure, count=known) if known < read else figure

    usage, parts = digest.usage, []
    if usage.latency_p50_ms is not None and usage.latency_p95_ms is not None:
        parts.append(say("latency", p50=_duration(usage.latency_p50_ms), p95=_duration(usage.latency_p95_ms)))
    if usage.tokens is not None:
        parts.append(total("tokens", usage.tokens, usage.tokens_known))
    if usage.cost_usd is not None:
        parts.append(total("cost", _dollars(usage.cost_usd), usage.cost_known))
    return " · ".join(parts)


def _judge(digest: Digest, say: Wording) -> str:
    if digest.judge_status != "ok" or not digest.scorers:
        return ""
    spend = digest.judge_spend
    if not (spend.calls or any(each.day.by_judge for each in digest.scorers.values())):
        return say("judge_unused")
    cost = [say("judge_cost", value=_dollars(spend.cost_usd))] if spend.cost_usd else []
    return " · ".join([say("judge_ok"), *cost])


def _duration(ms: float) -> str:
    return f"{number(ms, 2)} ms" if ms < 1000 else f"{ms / 1000:,.1f} s"


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else dollars(amount)
