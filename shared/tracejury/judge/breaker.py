"""Tells a judge that is down from a request that is bad, and spares later requests the wait."""

import time
from dataclasses import dataclass

from tracejury.judge.faults import Cause, Fault, JudgeUnavailable
from tracejury.settings import Settings

LONGEST_PAUSE = 65.0  # per-minute limits ask for less

# How many different requests must fail, with no reply between, before the judge is blamed and not they.
_FAILURES_TO_TRIP = {Cause.UNREACHABLE: 1, Cause.SERVER_ERROR: 2, Cause.FORBIDDEN: 6, Cause.REJECTED: 6}
_ADVICE = {
    Cause.FORBIDDEN: ("refuses access", "Check the provider's key and what it is allowed."),
    Cause.UNKNOWN_MODEL: ("was not found", "Check TRACEJURY_JUDGE_MODEL and TRACEJURY_JUDGE_API_BASE."),
    Cause.QUOTA: ("is out of quota", "Check the account's limits and billing."),
    Cause.THROTTLED: ("stays over its rate limit", "Set TRACEJURY_JUDGE_RPM below it, or have it raised."),
    Cause.UNREACHABLE: ("cannot be reached", "Check that it is up, and TRACEJURY_JUDGE_API_BASE."),
    Cause.TIMEOUT: (
        "is silent",
        "Check that it is up or, if it is just slow, raise TRACEJURY_JUDGE_TIMEOUT.",
    ),
}


@dataclass(frozen=True)
class Waits:
    """In seconds."""

    first_retry: float = 0.3  # before a request that met a server error is sent again; it doubles
    outage: float = 20  # until a judge that was down is tried again
    throttled: float = 75  # nothing but 429 for this long is more than a limit per minute


class Breaker:
    def __init__(self, settings: Settings, waits: Waits) -> None:
        self._model, self._timeout, self._waits = settings.judge_model, settings.judge_timeout, waits
        key = "judge_api_key" if settings.judge_api_key else "the provider's key, such as OPENAI_API_KEY"
        if settings.judge_credential:
            key = "--judge-credential, and that this Databricks identity has access to it"
        self._advice = {**_ADVICE, Cause.CREDENTIALS: ("has no valid credentials", f"Check {key}.")}
        self._outage: JudgeUnavailable | None = None
        self._has_answered = False
        # All since the last reply of any kind:
        self._sent: dict[str, float] = {}
        self._failed: set[str] = set()
        self._throttled: tuple[float, float] | None = None  # the first and the latest 429

    def outage(self) -> JudgeUnavailable | None:
        if self._outage and time.time() < self._outage.retry_at:
            return JudgeUnavailable(str(self._outage), self._outage.retry_at)  # a traceback of its own
        return None

    def sending(self, key: str) -> None:
        if len(self._sent) < 10_000:
            self._sent.setdefault(key, time.time())

    def answered(self) -> None:
        self._has_answered = True
        self._sent.clear()
        self._failed.clear()
        self._throttled = None

    def pause_after(self, fault: Fault) -> float:
        """How long the fleet waits after a 429: as told, or the longer the longer it has lasted."""
        if fault.retry_after is not None:
            return max(fault.retry_after, 0.05)
        return min(max(1, time.time() - self._throttled[0]), 8) if self._throttled else 1

    def failed(self, key: str, fault: Fault, gave_up: bool) -> None:
        """Raises if the fault shows that the judge is unavailable to everyone."""
        if self._is_down(key, fault, gave_up):
            raise self.trip(fault)

    def trip(self, fault: Fault) -> JudgeUnavailable:
        state, advice = self._advice.get(
            fault.cause, ("fails every request", "Check the model and its provider.")
        )
        message = f"The judge {self._model} {state} ({str(fault).rstrip('.')}). {advice}"
        wait = min(max(self._waits.outage, fault.retry_after or 0), 3600)
        self._outage = JudgeUnavailable(message, time.time() + wait)
        return self._outage

    def _is_down(self, key: str, fault: Fault, gave_up: bool) -> bool:
        now = time.time()
        if fault.cause in (Cause.CREDENTIALS, Cause.UNKNOWN_MODEL, Cause.QUOTA):
            return True
        if fault.cause == Cause.FORBIDDEN and not self._has_answered:
            return True
        if fault.cause == Cause.THROTTLED:
            first, latest = self._throttled or (now, now)
            first = first if now - latest < 2 * LONGEST_PAUSE else now
            self._throttled = (first, now)
            return now - first >= self._waits.throttled or (fault.retry_after or 0) > LONGEST_PAUSE
        if key not in self._sent:
            return False  # another request was answered while this one was out
        if fault.cause == Cause.TIMEOUT:
            return sum(now - since > self._timeout / 2 for since in self._sent.values()) >= 2
        if fault.cause not in _FAILURES_TO_TRIP:
            return False
        self._failed.add(key)
        return gave_up and len(self._failed) >= _FAILURES_TO_TRIP[fault.cause]
