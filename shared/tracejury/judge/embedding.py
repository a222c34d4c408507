"""One request to an embedding model, within the judge's daily budget."""

import hashlib
from collections.abc import Sequence

import numpy as np

from tracejury.days import today
from tracejury.db.database import Database
from tracejury.db.queries.judge_spend import add_spend
from tracejury.errors import Unavailable
from tracejury.judge import metrics
from tracejury.judge.faults import Cause, Fault, diagnose
from tracejury.judge.fleet_store import LimitStore, with_lowest_limits
from tracejury.judge.litellm_setup import list_ollama_model, model_facts, quiet_litellm
from tracejury.judge.model import PLAIN_CALL
from tracejury.masking import Masker
from tracejury.masking.secrets import secret_stripper
from tracejury.settings import Settings
from tracejury.spend import Spend

NUMBER = np.dtype("<f2")  # enough for the direction of a vector, at half the size
_ADDED_TOKENS = 8  # what a model may put around each text
_OF_A_TEXT = (Cause.TOO_LONG, Cause.REJECTED, Cause.FILTERED, Cause.FORBIDDEN)
_TRIES = 2  # the fewest that litellm allows: it takes no retry to mean its default
_HARMLESS = "Good morning."


class Embedder:
    def __init__(self, db: Database, settings: Settings, masker: Masker) -> None:
        self._db, self._settings, self._masker = db, settings, masker
        self._name, self._limits = str(settings.embedding_model), LimitStore(with_lowest_limits(settings))

    def hash(self, text: str) -> str:
        """Differs for another model or address, whose vectors cannot be compared with these."""
        return hashlib.sha256(
            f"{self._name} {self._settings.embedding_api_base} {text}".encode()
        ).hexdigest()[:32]

    def embed(self, texts: Sequence[str], run_id: str | None) -> list[bytes | None]:
        """A unit vector for each masked text, and an empty one for a text that the model refuses.

        None: it was not asked for, as the request failed on account of another text. Raises Unavailable.
        """
        try:
            try:
                return [*self._request(texts, run_id)]
            except Fault as fault:
                if fault.cause not in _OF_A_TEXT:
                    raise
            if texts[1:]:
                half = self.embed(texts[: len(texts) // 2], run_id)
                return half + [None] * (len(texts) - len(half))
            self._request([_HARMLESS], run_id)  # else the model refuses every text
            return [b""]
        except Fault as fault:
            said = self._masker.text(secret_stripper(self._settings)(str(fault)))[:300]
            raise Unavailable(
                f"The embedding model {self._name} gave no vectors ({said}): "
                "check embedding_model, embedding_api_base and the key."
            ) from None

    def _request(self, texts: Sequence[str], run_id: str | None) -> list[bytes]:
        price = self._price()
        most_tokens = sum(len(each.encode()) + _ADDED_TOKENS for each in texts)
        highest = (price or 0) * most_tokens * _TRIES
        if highest:
            with self._db.write() as connection:
                reserved_at = self._limits.reserve(connection, highest)
        spend, charged = None, 0.0
        try:
            rows, tokens = self._call(texts)
            charged = (price or 0) * (tokens or most_tokens)
            spend = Spend(1, tokens, 0, None if price is None else charged)
            metrics.SPEND.inc(charged)
            return _unit_vectors(rows, len(texts))
        except Fault as fault:
            charged = highest if fault.cause == Cause.TIMEOUT else charged  # it may be billed all the same
            raise
        finally:
            with self._db.write() as connection:
                if highest:
                    self._limits.refund(connection, highest - charged, reserved_at)
                if spend:
                    add_spend(connection, run_id, today(self._limits.settings.zone), self._name, spend)

    def _price(self) -> float | None:
        """Of one token."""
        if (given := self._settings.embedding_price) is not None:
            return given / 1e6
        listed = model_facts(self._name).get("input_cost_per_token") or None  # 0 stands for unknown
        if listed is None and self._limits.settings.judge_daily_usd is not None:
            raise Unavailable(
                f"TRACEJURY_JUDGE_DAILY_USD cannot be kept, because the price of {self._name} is unknown: "
                "set embedding_price, in dollars a million tokens."
            )
        return listed

    def _call(self, texts: Sequence[str]) -> tuple[list[object], int]:
        settings, key = self._settings, self._settings.embedding_api_key
        if settings.embedding_provider.startswith("ollama"):
            list_ollama_model(self._name)
        try:
            with quiet_litellm() as litellm:
                response = litellm.embedding(
                    model=self._name,
                    input=list(texts),
                    api_base=settings.embedding_api_base,
                    api_key=key.get_secret_value().strip() if key else None,
                    timeout=settings.judge_timeout,
                    **PLAIN_CALL | {"max_retries": _TRIES - 1},
                )
            rows = [each["embedding"] for each in sorted(response.data, key=lambda each: each["index"])]
        except Exception as error:
            cause, message, _ = diagnose(error)
            raise Fault(Cause.TIMEOUT if "Timeout" in type(error).__name__ else cause, message) from None
        return rows, int((response.usage and response.usage.prompt_tokens) or 0)


def _unit_vectors(rows: list[object], count: int) -> list[bytes]:
    try:
        with np.errstate(all="raise", under="ignore"):
            vectors = np.array(rows, float)
            units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        if units.ndim == 2 and len(units) == count and units.size and np.isfinite(units).all():
            return [each.tobytes() for each in units.astype(NUMBER)]
    except (ValueError, TypeError, FloatingPointError):
        pass
    raise Fault(Cause.SERVER_ERROR, "its reply does not hold one vector for each text")
