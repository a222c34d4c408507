"""What the `audit` commands print."""

import json
from collections.abc import Sequence

from tracejury.numerals import percent
from tracejury.turn import Turn
from tracejury_cli.output import say, show_table, table
from tracejury_reporter.review.audit.results import Audit
from tracejury_reporter.review.audit.ruling import BlindItem
from tracejury_reporter.review.audit.wording import AuditWording


def show_audits(audits: Sequence[Audit], language: str) -> None:
    if not audits:
        say("No audit yet. Draw a sample with `tracejury audit draw SCORER`.")
    for index, audit in enumerate(audits):
        words = AuditWording(audit, language)
        say(("\n" if index else "") + words.headline, "bold")
        for line in words.details:
            say(line)
        if audit.strata is None:
            say(f"To rule: `tracejury audit next {audit.number}`, or the page /review/audit.", "dim")
            continue
        made = table("scorer", "verdicts", "drawn", "chance", "people\npassed", "people\nfailed")
        for name, each in audit.strata.items():
            said = ("-" if count is None else f"{count:,}" for count in (each.passed, each.failed))
            made.add_row(name, f"{each.verdicts:,}", f"{each.drawn:,}", percent(each.chance), *said)
        show_table(made)


def show_items(items: Sequence[BlindItem]) -> None:
    for index, item in enumerate(items):
        title = f"Audit {item.audit}, answer {item.position} of {item.size}: should {item.scorer} pass it?"
        say(("\n" if index else "") + title, "bold")
        for rule in () if index else item.rules:
            say(f"Rule: {rule}")
        place = f"{item.audit} {item.position}"
        if item.turn:
            _show_turn(item.turn)
        elif item.text_gone == "expired":
            say(f"Its text has expired: `tracejury audit reread {place}` reads it from MLflow again.")
        else:
            say("Its text was erased.")
        said = f"Your ruling: {item.ruling}. " if item.ruling else ""
        say(f"{said}To rule: tracejury audit rule {place} pass|fail|skip", "dim")


def _show_turn(turn: Turn) -> None:
    for message in turn.history:
        say(f"Earlier, {message.role}: {message.content}")
    say(f"Question: {turn.question}")
    for step in turn.steps:
        content = "" if step.content is None else step.content
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        if step.kind != "response":
            said = " ".join(filter(None, [step.error and f"[error: {step.error}]", text]))
            say(f"{step.kind} {step.name}".rstrip() + f": {said}")
    say(f"Answer: {turn.answer}")
