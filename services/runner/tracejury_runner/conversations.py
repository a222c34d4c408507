"""Puts each case to the agent, turn by turn, and keeps what it answers."""

import asyncio
import hashlib
import json
import time
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.queries.attempts import Attempt
from tracejury.db.tables.attempts import agent_calls, attempts
from tracejury.db.tables.base import storable
from tracejury.errors import Unavailable
from tracejury.formats.chat.message import Chat
from tracejury.formats.chat.turns import history_of, turns_before
from tracejury.golden.cases import Case, Scenario
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.recording import record_turn, trace_id_for
from tracejury.tracking.trace import GOLDEN_TAG
from tracejury.turn import Message, Turn
from tracejury_runner.agents.base import (
    Agent,
    AgentFailed,
    AgentRequest,
    Reply,
    Throttled,
    Unreadable,
    WrongSetUp,
)
from tracejury_runner.runs import Lease

MAX_THROTTLED_SECONDS = 600
RETRY_SECONDS = 0.5
MAX_UNREAD = 10  # replies, before a run that has read none stops paying for more
MAX_KEPT_TURN = 100_000  # characters
_WHY_LENGTH = 500


class Conversations:
    def __init__(
        self, runtime: Runtime, experiment_id: str, lease: Lease, agent: Agent, was_read: bool
    ) -> None:
        """`was_read` says that the run already has an answer."""
        self._runtime, self._experiment_id, self._lease, self._agent = runtime, experiment_id, lease, agent
        self._quiet_until = 0.0  # a rate limit holds for every conversation
        self._answered_at = time.monotonic()
        self._was_read = was_read
        self._unread: list[Attempt] = []  # failures only if some other reply can be read

    async def attempt(self, scenario: Scenario, trial: int) -> None:
        """Asks a case, and stores it once it has ended: an agent with a memory cannot repeat half of one."""
        conversation_id, history = str(uuid.uuid4()), list[Message]()
        last: dict[str, Any] | None = None
        failure, unread = "", False
        for case in scenario.turns:
            try:
                last, turn = await self._turn(case, conversation_id, history)
            except AgentFailed as error:
                where = f" on turn {turns_before(history) + 1}" if scenario.is_multi_turn else ""
                asked = Turn(question=case.question, answer="", history=tuple(history))
                cause = self._runtime.masker.for_turn(asked).text(str(error)[:20_000])[:_WHY_LENGTH]
                last, failure = None, f"The agent failed{where}: {cause}"
                unread = isinstance(error, Unreadable) and not self._was_read
                break
            if not case.expectations.last_turn:
                await self._runtime.db.writing(_update_call, last)
            history += _said(turn)
        content = json.dumps([case.content() for case in scenario.turns], sort_keys=True)
        attempt = Attempt(
            scenario.id,
            trial,
            success=False if failure else None,
            why=failure,
            agent_failed=bool(failure),
            open_ended=scenario.is_open_ended,
            category=scenario.category,
            case_hash=hashlib.sha256(content.encode()).hexdigest()[:16],
            conversation_id=conversation_id,
        )
        if not unread:
            await self._runtime.db.writing(self._end, attempt, last)
            return
        self._unread.append(attempt)
        if len(self._unread) >= MAX_UNREAD:
            await self.settle_unread()

    async def settle_unread(self) -> None:
        """Stores the attempts whose replies could not be read, unless that is true of every reply."""
        if self._unread and not self._was_read:
            raise WrongSetUp(self._unread[0].why.partition(": ")[2])
        while self._unread:
            await self._runtime.db.writing(self._end, self._unread.pop(), None)

    async def _turn(
        self, case: Case, conversation_id: str, history: Sequence[Message]
    ) -> tuple[dict[str, Any], Turn]:
        """The call's new columns, and the turn."""
        spoken = [{"role": each.role, "content": each.content} for each in history if each.role != "tool"]
        messages = [*spoken, {"role": "user", "content": case.question}]
        number, retried, throttled = turns_before(history) + 1, False, 0
        while True:
            await asyncio.sleep(self._quiet_until - time.monotonic())
            request = AgentRequest(uuid.uuid4().hex, conversation_id, messages)
            await self._runtime.db.writing(self._begin, request, case, number)
            started_ms, clock = _now_ms(), time.perf_counter()
            try:
                reply = await self._ask(request)
                break
            except Throttled as limit:
                throttled += 1
                self._slow_down(min(2**throttled / 2, 60) if limit.seconds is None else limit.seconds)
            except AgentFailed as error:
                ended = {"id": request.id, "ended_ms": _now_ms(), "named_trace_id": error.trace_id}
                await self._runtime.db.writing(_update_call, ended)
                if retried or not error.transient:
                    raise
                retried = True
                await asyncio.sleep(RETRY_SECONDS)
        turn = Turn(
            question=case.question,
            answer=storable(reply.answer),
            history=tuple(history),
            steps=reply.steps,
            usage=reply.usage,
            latency_ms=(time.perf_counter() - clock) * 1000,
            conversation_id=conversation_id,
            number=number,
        )
        columns = {"id": request.id, "started_ms": started_ms, "ended_ms": _now_ms()}
        kept = await in_thread(self._keep, request.id, turn, started_ms)
        return {**columns, "named_trace_id": reply.trace_id, **kept}, turn

    async def _ask(self, request: AgentRequest) -> Reply:
        seconds = self._runtime.settings.agent_timeout
        try:
            async with asyncio.timeout(seconds):
                reply = await self._agent.ask(request)
        except TimeoutError:
            raise AgentFailed(f"no answer within {seconds:g} seconds (agent_timeout)", True) from None
        self._answered_at, self._was_read = time.monotonic(), True
        return reply

    def _slow_down(self, seconds: float) -> None:
        self._quiet_until = max(self._quiet_until, time.monotonic() + max(seconds, 0.1))
        if self._quiet_until - self._answered_at > MAX_THROTTLED_SECONDS:
            raise Unavailable(
                f"The agent's rate limit (HTTP 429) lasts over {MAX_THROTTLED_SECONDS // 60} minutes: "
                "run the same command later to go on."
            )

    def _keep(self, request_id: str, turn: Turn, started_ms: int) -> dict[str, Any]:
        """Keeps the raw turn for the scorers: in SQL if it has nothing to mask, otherwise in MLflow."""
        text = storable(json.dumps(turn.model_dump(exclude_none=True), ensure_ascii=False, default=str))
        masker = self._runtime.masker.for_turn(turn)
        if len(text) <= MAX_KEPT_TURN and masker.value(body := json.loads(text)) == body:
            return {"turn": body}
        trace_id, tags = trace_id_for(request_id), {GOLDEN_TAG: self._lease.run_id}
        record_turn(self._runtime.store, self._experiment_id, trace_id, turn, started_ms, tags)
        return {"turn_trace_id": self._runtime.store.stored_id(self._experiment_id, trace_id)}

    def _begin(self, connection: sa.Connection, request: AgentRequest, case: Case, number: int) -> None:
        self._lease.renew(connection)
        call = upsert(connection, agent_calls).values(
            id=request.id,
            result_run_id=self._lease.run_id,
            conversation_id=request.conversation_id,
            turn_number=number,
            question=case.question,
            expectations=case.expectations.model_dump(mode="json") | {"grader": case.grader},
            started_ms=_now_ms(),
        )
        connection.execute(call.on_conflict_do_nothing())

    def _end(self, connection: sa.Connection, attempt: Attempt, last: dict[str, Any] | None) -> None:
        self._lease.renew(connection)
        if last:
            _update_call(connection, last)
        row = upsert(connection, attempts).values(result_run_id=self._lease.run_id, **asdict(attempt))
        connection.execute(row.on_conflict_do_nothing())


def _update_call(connection: sa.Connection, columns: dict[str, Any]) -> None:
    connection.execute(agent_calls.update().where(agent_calls.c.id == columns["id"]).values(columns))


def _said(turn: Turn) -> list[Message]:
    """A turn as history. Tool results stay in it, because a later answer may quote them."""
    results = [Chat("tool", name=s.name, result=s.content) for s in turn.steps if s.kind == "tool_result"]
    return history_of([Chat("user", turn.question), *results, Chat("assistant", turn.answer)])


def _now_ms() -> int:
    return int(time.time() * 1000)
