"""Runs a scorer that was written for `mlflow.genai.evaluate`."""

import inspect
import json
import sys
import time
from typing import Any

from tracejury.scorers.conversations.whole import Conversation
from tracejury.scorers.own.results import as_verdict
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Status, Verdict

_USERS_CODE = ("decorator", "class")
_QUESTION_KEYS = ("question", "query", "user_input", "input", "prompt")


def is_one(scorer: object) -> bool:
    base = sys.modules.get("mlflow.genai.scorers.base")  # slow to import, and loaded already if it is one
    return base is not None and isinstance(scorer, base.Scorer)


def asks_a_model(scorer: Any) -> bool:
    return hasattr(scorer, "model") or scorer.kind.value not in (*_USERS_CODE, "builtin")


def needs_expectations(scorer: Any) -> bool:
    """Whether it cannot do without them. Code that gives the argument a default can."""
    if scorer.kind.value in _USERS_CODE:
        function = getattr(scorer, "_original_func", None) or scorer.__call__
        argument = inspect.signature(function).parameters.get("expectations")
        return argument is not None and argument.default is argument.empty
    if scorer.kind.value != "builtin":
        return "expectations" in getattr(scorer, "template_variables", ())
    from mlflow.genai.scorers.builtin_scorers import MissingColumnsException

    try:
        scorer.validate_columns({"inputs", "outputs", "trace"})
    except MissingColumnsException:
        return True
    return False


def configuration(scorer: Any) -> str:
    """Guidelines, model and the like, which may come from elsewhere than the file that names the scorer."""
    fields = {name: getattr(scorer, name) for name in type(scorer).model_fields}
    if original := getattr(scorer, "_original_func", None):
        fields["source"] = inspect.getsource(original)
    elif scorer.kind.value == "instructions":
        fields |= {"instructions": scorer.instructions, "model": scorer.model}
    return json.dumps(fields, sort_keys=True, default=lambda value: type(value).__name__)


def run(scorer: Any, turn: Turn) -> Verdict:
    inputs: dict[str, Any] = {"question": turn.question}
    if scorer.kind.value in _USERS_CODE:  # such code reads the key that its own agent uses
        earlier = [{"role": message.role, "content": message.content} for message in turn.history]
        inputs = dict.fromkeys(_QUESTION_KEYS, turn.question)
        inputs["messages"] = [*earlier, {"role": "user", "content": turn.question}]
    given: dict[str, Any] = {"expectations": _expectations(turn)} if needs_expectations(scorer) else {}
    if given and not given["expectations"]:
        return Verdict(Status.NOT_APPLICABLE, reason="The case has no expectations.")
    if isinstance(turn, Conversation):
        result = scorer.run(session=_session(turn), **given)
    else:
        trace = _trace(turn) if "trace" in inspect.signature(scorer.__call__).parameters else None
        result = scorer.run(inputs=inputs, outputs=turn.answer, trace=trace, **given)
    if not isinstance(result, list):
        return _verdict(result)
    own = [feedback for feedback in result if feedback.name == scorer.name]
    if len(own) == 1 or len(result) <= 1:
        return _verdict(next(iter(own or result), None))
    parts = [(feedback.name, _verdict(feedback)) for feedback in result]
    if any(verdict.value is not None or verdict.label for _, verdict in parts):
        raise ValueError(f"it returned several numbers or labels: name the one that counts {scorer.name!r}")
    failed = [
        f"{name}: {verdict.reason or 'failed'}" for name, verdict in parts if verdict.status == Status.FAILED
    ]
    statuses = {verdict.status for _, verdict in parts}
    worst_first = (Status.FAILED, Status.ERRORED, Status.NOT_ASSESSABLE, Status.PASSED, Status.NOT_APPLICABLE)
    return Verdict(next(status for status in worst_first if status in statuses), reason="; ".join(failed))


def _verdict(result: Any) -> Verdict:
    if not hasattr(result, "rationale"):
        return as_verdict(result)
    if result.error:
        return Verdict(Status.ERRORED, reason=result.error.error_message or result.error.error_code)
    return as_verdict((result.value, result.rationale))


def _expectations(turn: Turn) -> dict[str, Any]:
    """Those of its golden case, under MLflow's names."""
    wanted = turn.expectations or Expectations()
    named = {
        "expected_response": wanted.expected_answer,
        "guidelines": list(wanted.guidelines),
        "expected_tool_calls": [{"name": name} for name in wanted.expected_tools],
    }
    return {name: value for name, value in named.items() if value}


def _session(whole: Conversation) -> list[Any]:
    """MLflow puts a session's traces in order by their times, and wants one session id on all."""
    same = {"conversation_id": whole.conversation_id or "conversation"}
    return [_trace(turn.model_copy(update=same), later_ms) for later_ms, turn in enumerate(whole.turns)]


def _trace(turn: Turn, later_ms: int = 0) -> Any:
    """The trace that `tracejury import` would make of the turn."""
    from mlflow.entities import Trace, TraceData, TraceInfo, TraceLocation, TraceState

    from tracejury.tracking.entities import to_mlflow
    from tracejury.tracking.layout import spans_of
    from tracejury.tracking.recording import trace_id_for

    trace_id = turn.trace_id or trace_id_for(turn.question, turn.answer, str(later_ms))
    now_ms = int(time.time() * 1000) + later_ms
    metadata = {"mlflow.trace.user": turn.user, "mlflow.trace.session": turn.conversation_id}
    info = TraceInfo(
        trace_id=trace_id,
        trace_location=TraceLocation.from_experiment_id("0"),
        request_time=now_ms,
        state=TraceState.OK,
        execution_duration=int(turn.latency_ms or 0),  # MLflow's DeepEval wrapper needs a number
        tags=dict(turn.tags),
        trace_metadata={key: value for key, value in metadata.items() if value},
    )
    return Trace(
        info, TraceData([to_mlflow(trace_id, span) for span in spans_of(turn, trace_id, now_ms, {})])
    )
