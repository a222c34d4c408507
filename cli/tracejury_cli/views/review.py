"""What the `review` commands print."""

import json
from dataclasses import asdict, replace
from typing import Any

from tracejury.db.queries.calibration import ExampleState
from tracejury.golden.cases import Case
from tracejury_cli.output import note, plain, print_json, say
from tracejury_cli.views.golden_sets import diff_lines
from tracejury_reporter.agreement import ENOUGH
from tracejury_reporter.review.calibration import Proposal
from tracejury_reporter.review.cases import Cells
from tracejury_reporter.review.drafts import Draft
from tracejury_reporter.review.item import Item
from tracejury_reporter.review.queue import NEWEST, Queue
from tracejury_runner.sets.writing import record_of

_NO_TEXT = {
    None: "(not read yet)",
    "expired": "(text expired: `tracejury review reread` reads it from MLflow again)",
    "erased": "(text erased)",
}


def show_queue(queue: Queue, as_json: bool) -> None:
    if as_json:
        print_json(
            {"items": list(map(asdict, queue.entries)), "cut": queue.cut, "left_out": len(queue.left_out)}
        )
        return
    for each in queue.entries:
        kind = "disliked" if each.reasons else f"candidate x{each.alike}"
        say(f"{each.trace_id}  {each.date}  {kind}  {each.category} ({each.owner})")
        print(f"  {plain(each.question or _NO_TEXT[each.text_gone], 100)}")
        if each.reason:
            print(f"  reason: {plain(each.reason, 100)}")
        if each.failed:
            print(f"  failed: {', '.join(each.failed)}")
    if not queue.entries:
        print("No items.")
    if queue.left_out and queue.left_out != queue.entries:
        note(f"Failed answers like a golden or decided one: {len(queue.left_out)}. --left-out lists them.")
    if queue.cut:
        note(f"These are from the newest {NEWEST} answers of each kind; --date reaches older ones.")


def show_item(item: Item, as_json: bool) -> None:
    if as_json:
        print_json(_record(item))
        return
    turn = item.turn
    for question in item.earlier:
        say(f"Earlier question: {question}")
    say(f"Question: {turn.question}\nAnswer: {turn.answer}" if turn else _NO_TEXT[item.entry.text_gone])
    for thumb in item.thumbs:
        print(f"{'Liked' if thumb.liked else 'Disliked'}: {plain(thumb.reason or '(no reason)')}")
    for figure in item.figures:
        basis = (
            f"supported by {figure['formula'] or figure['source']}" if figure["supported"] else "unsupported"
        )
        say(f"Figure {figure['text']}: {basis}")
    for name, score in item.verdicts.items():
        say(f"{name}: {score.verdict.status or 'not judged'}. {score.verdict.reason}")
    for step in turn.steps if turn else ():
        content = step.error or step.content or ""
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        if step.kind != "response":
            print(plain(f"{step.kind} {step.name}".rstrip() + f": {text}", 300))
    show_state(item, as_json)


def show_state(item: Item, as_json: bool) -> None:
    if as_json:
        print_json(_record(item))
        return
    entry, filed = item.entry, item.filed
    say(f"{entry.trace_id}: {entry.status}, {entry.category} ({entry.owner}), revision {item.revision}.")
    for each in item.opinions:
        said = "passes" if each.passed else "fails"
        say(f"{each.reviewer} on {each.scorer}: it {said}. {each.note or ''}")
    if filed:
        where = "in the draft of" if filed.drafted else "published in"
        length = f", a conversation of {len(filed.turns)} turns," if filed.turns[1:] else ""
        print(f"Case {filed.case.id}{length} is {where} {filed.set_name}.")
        if filed.drafted:
            print("No run asks it until the draft is published: `tracejury review draft` shows how.")


def _record(item: Item) -> dict[str, Any]:
    turn, filed = item.turn, item.filed
    return {
        **asdict(item.entry),
        "revision": item.revision,
        "question": turn and turn.question,
        "earlier": item.earlier,
        "answer": turn and turn.answer,
        "figures": item.figures,
        "verdicts": {
            name: {"status": each.verdict.status, "reason": each.verdict.reason}
            for name, each in item.verdicts.items()
        },
        "human_verdicts": [each._asdict() for each in item.opinions],
        "steps": [each.model_dump(exclude_none=True) for each in turn.steps] if turn else [],
        "case": filed
        and {
            "set": filed.set_name,
            "in_draft": bool(filed.drafted),
            "earlier": [each.question for each in filed.turns[:-1]],
            **record_of(filed.case),
        },
    }


def show_draft(draft: Draft, as_json: bool, published: bool) -> None:
    changes = draft.changes
    if as_json:
        print_json(
            {
                "set": draft.set_name,
                "version": draft.number,
                "published": published,
                "code": draft.code,
                "added": list(map(record_of, changes.added)),
                "changed": [{"id": each.after.id, "columns": each.columns} for each in changes.changed],
            }
        )
    elif published:
        added = sum(not before for before, _ in draft.cases)
        counts = f"{added} added, {len(draft.cases) - added} changed"
        print(f"Published {draft.set_name} version {draft.number}: {counts}.")
    elif not changes:
        print(f"The draft of {draft.set_name} changes nothing.")
    else:
        print(f"The draft of {draft.set_name} version {draft.number}:")
        for line in (
            *(line for case in changes.added for line in _lines(case)),
            *diff_lines(replace(changes, added=[])),
        ):
            say(line)
        print(f"`tracejury review publish {draft.code}` publishes exactly this.")


def _lines(case: Case) -> list[str]:
    cells = asdict(Cells.of([case]))
    return [
        f"+ {case.id}, turn {case.turn} of {case.conversation}" if case.conversation else f"+ {case.id}",
        *(f"    {name}: {json.dumps(text, ensure_ascii=False)}" for name, text in cells.items() if text),
    ]


def show_proposals(proposals: list[Proposal], as_json: bool) -> None:
    if as_json:
        print_json({"examples": list(map(_proposal_record, proposals))})
        return
    for each in proposals:
        show_proposal(each, as_json)
    if not proposals:
        print("No judge has examples: disagree with a verdict, then `tracejury review calibrate propose` it.")


def show_proposal(proposal: Proposal, as_json: bool) -> None:
    if as_json:
        print_json(_proposal_record(proposal))
        return
    said = "passes" if proposal.passed else "fails"
    state = "withdrawn" if proposal.withdrawn_by else proposal.state
    print(f"Example {proposal.id} for {proposal.scorer} ({state}): {proposal.trace_id} {said}.")
    if proposal.withdrawn_by:
        say(f"  Adopted by {proposal.decided_by}, and withdrawn by {proposal.withdrawn_by}.")
    elif proposal.outdated and proposal.state != ExampleState.DISCARDED:
        say(f"  {proposal.proposed_by} has changed their verdict or note since.")
    if proposal.cause:
        print(f"  {plain(proposal.cause)}")
    if not (replay := proposal.replay) or proposal.state == ExampleState.DISCARDED:
        return
    total = len(replay.trials)
    if total:
        print(f"  Agreement before: {replay.agreed_before} of {total} (version {replay.version_before})")
        print(f"  Agreement after:  {replay.agreed_after} of {total} (version {replay.version_after})")
        print(f"  {len(replay.mended)} now right, {len(replay.broken)} now wrong, {replay.left_out} left out")
    else:
        print("  There was no other reviewed turn to try it on, so its effect is unknown.")
    if 0 < total < ENOUGH:
        print(f"  With fewer than {ENOUGH} reviewed turns, a difference may well be chance.")
    if proposal.state == ExampleState.REPLAYED:
        print(f"  `tracejury review calibrate adopt {proposal.id}` makes the new version.")


def _proposal_record(proposal: Proposal) -> dict[str, Any]:
    replay = proposal.replay
    if replay is None:
        return vars(proposal)
    counts = {
        "compared": len(replay.trials),
        "agreed_before": replay.agreed_before,
        "agreed_after": replay.agreed_after,
    }
    return {**vars(proposal), "replay": {**counts, **replay.model_dump(mode="json")}}
