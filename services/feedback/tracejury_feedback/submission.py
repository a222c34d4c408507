"""The body of a request, and the sentence that a wrong one gets."""

import json
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    model_validator,
)

from tracejury.db.tables.base import storable
from tracejury.errors import BadInput
from tracejury_feedback.statements import MAX_REASON

MAX_BODY = 64 * 1024  # holds the longest reason even if each character is an escaped emoji


def _as_text(value: object) -> object:
    """Ids are often numbers, and a client that cuts a reason short may leave half an emoji."""
    if type(value) is int:
        return str(value)
    return storable(value).strip() or None if isinstance(value, str) else value


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


_TEXT = BeforeValidator(_as_text)


class Submission(BaseModel):
    """One user's thumb on one answer. Name the answer by trace_id, or by conversation_id and turn."""

    model_config = ConfigDict(extra="forbid", title="Thumb")

    trace_id: Annotated[str | None, _TEXT] = Field(
        None, max_length=200, pattern=r"^[A-Za-z0-9_:/.-]+$", description="MLflow's id of the answer's trace."
    )
    conversation_id: Annotated[str | None, _TEXT] = Field(
        None, max_length=250, description="The session of the answer's trace."
    )
    turn: Annotated[int | None, BeforeValidator(_no_boolean)] = Field(
        None, ge=1, le=999_999, description="The answer's place in the conversation, counted from 1."
    )
    experiment: Annotated[str | None, _TEXT] = Field(
        None, max_length=250, description="Where the conversation is, if not in the service's own experiment."
    )
    liked: StrictBool | None = Field(description="true is up, false is down, null withdraws the thumb.")
    user: Annotated[str, _TEXT] = Field(max_length=200, description="Your app's id of the user.")
    reason: Annotated[str | None, _TEXT] = Field(
        None, max_length=MAX_REASON, description="The user's own words. A blank reason is none."
    )

    @model_validator(mode="after")
    def _names_an_answer(self) -> Self:
        if not self.trace_id and not (self.conversation_id and self.turn):
            raise ValueError("name the answer by trace_id, or by both conversation_id and turn")
        return self


_CAUSES = {
    "missing": "is missing",
    "bool_type": "must be true, false or null",
    "string_type": "must be text, and not blank",
    "string_pattern_mismatch": "is not an MLflow trace id, such as tr-0123abcd…",
}


def parse(body: bytes) -> Submission:
    """No message repeats anything that was sent: callers log these, and a body may hold anything."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise BadInput("The body must be one JSON object, in UTF-8.")
    if not fields.keys() <= Submission.model_fields.keys():
        raise BadInput(f"The body has an unknown field: it may hold {', '.join(Submission.model_fields)}.")
    try:
        return Submission.model_validate(fields)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            cause = _CAUSES.get(fault["type"]) or f"is wrong: {fault['msg'].removeprefix('Value error, ')}"
            subject = f"`{fault['loc'][0]}`" if fault["loc"] else "The body"
            faults.append(f"{subject} {cause}.")
        raise BadInput(" ".join(faults)) from None
