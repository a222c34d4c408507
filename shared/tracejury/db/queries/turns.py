"""The text of scored turns: masked, and short enough to keep."""

import json
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import overwriting
from tracejury.db.tables.scoring import turns
from tracejury.masking import Masker
from tracejury.turn import Turn

MAX_TEXT = 50_000
MAX_STEP_TEXT = 4_000
MAX_STEPS = 200
MAX_HISTORY = 20
CUT = "… [cut]"  # ends a value that was too long to keep
_MARGIN = 2_000  # longer than any value that is masked


def to_row(turn: Turn, masker: Masker) -> dict[str, Any]:
    kept = {
        **turn.model_dump(exclude={"history", "steps", "trace_id"}, exclude_none=True),
        "tags": {name: value for name, value in turn.tags.items() if not name.startswith("mlflow.")},
        "history": [each.model_dump(exclude_none=True) for each in turn.history[-MAX_HISTORY:]],
        "steps": [
            dict(each, usage=each.usage and each.usage.model_dump()) for each in turn.steps[:MAX_STEPS]
        ],
    }
    # Masked before the last cut, which could otherwise leave half a card number that no rule knows.
    context = _shortened(masker.for_turn(turn).value(_shortened(kept, _MARGIN)), 0)
    if turn.conversation_id:  # by itself, because the other turns and the thumbs must find the same id
        context["conversation_id"] = masker.text(turn.conversation_id)
    return {"question": context.pop("question"), "answer": context.pop("answer"), "context": context}


def _shortened(turn: dict[str, Any], margin: int) -> dict[str, Any]:
    def cut(value: Any, limit: int) -> Any:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        return value if len(text) <= limit + margin else text[: limit + margin] + CUT

    def part(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: cut(value, MAX_STEP_TEXT) for name, value in fields.items() if value is not None}

    words = {name: cut(turn[name], MAX_TEXT) for name in ("question", "answer")}
    parts = {name: [part(each) for each in turn[name]] for name in ("history", "steps")}
    return {**turn, **words, **parts, "tags": part(turn["tags"])}


def save(connection: sa.Connection, trace_id: str, row: dict[str, Any]) -> None:
    connection.execute(overwriting(connection, turns, *row), {"trace_id": trace_id, **row})


def load(connection: sa.Connection, trace_id: str) -> Turn | None:
    row = connection.execute(turns.select().where(turns.c.trace_id == trace_id)).first()
    return Turn(trace_id=trace_id, question=row.question, answer=row.answer, **row.context) if row else None
