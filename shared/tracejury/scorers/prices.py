"""A dated snapshot of what models cost, and the price of a turn by it."""

import datetime
import hashlib
import json
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from tracejury.errors import BadInput
from tracejury.scorers.price_table import litellm_rates
from tracejury.turn import Turn, Usage

# Only the makers' own prefixes: ollama/deepseek-r1 does not cost what DeepSeek asks.
_MAKER = re.compile(r"^(?:openai|anthropic|gemini|google|models|deepseek|zai|xai|mistral)/")
_RELEASE = re.compile(r"-20\d\d-?\d\d-?\d\d$")
_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Rates(BaseModel):
    """Dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: _Dollars
    cached: _Dollars | None = None  # None: no discount
    cache_write: _Dollars | None = None  # None or 0: no surcharge
    output: _Dollars
    above: dict[int, "Rates"] = {}  # for all of a call that reads more than so many tokens

    def cost(self, usage: Usage, one_call: bool) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        read, cached, written = usage.input_tokens, usage.cached_tokens or 0, usage.cache_write_tokens or 0
        fresh = read - cached - written if cached + written <= read else read  # some clients count them apart
        exceeded = [tokens for tokens in self.above if one_call and fresh + cached + written > tokens]
        rates = self.above[max(exceeded)] if exceeded else self
        cached_rate = rates.input if rates.cached is None else rates.cached
        reading = fresh * rates.input + cached * cached_rate + written * (rates.cache_write or rates.input)
        return (reading + usage.output_tokens * rates.output) / 1e6


class Snapshot(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    date: datetime.date
    models: dict[str, Rates]

    @field_validator("models")
    @classmethod
    def _one_spelling(cls, models: dict[str, Rates]) -> dict[str, Rates]:
        return {_spelling(name): rates for name, rates in models.items()}

    def cost(self, turn: Turn) -> float | None:
        """Unknown if any call's model or tokens are: a part of the cost is not the cost."""
        calls = [step for step in turn.steps if step.kind == "generation" and (step.usage or not step.error)]
        # An agent that shows no model call may still name its model in its reply.
        calls = calls or [step for step in turn.steps if step.kind == "response"]
        if len({call.name for call in calls}) == 1 and not any(call.usage for call in calls):
            return self._cost(
                calls[0].name, turn.usage, one_call=calls[0].kind == "generation" and len(calls) == 1
            )
        parts = [self._cost(call.name, call.usage or Usage()) for call in calls]
        return sum(filter(None, parts), 0.0) if parts and None not in parts else None

    def with_cost(self, turn: Turn) -> Turn:
        """The cost that a trace states stands. Without one, it gets ours."""
        if turn.usage.cost_usd is not None or (cost := self.cost(turn)) is None:
            return turn
        return turn.model_copy(update={"usage": turn.usage.model_copy(update={"cost_usd": cost})})

    def _cost(self, model: str, usage: Usage, one_call: bool = True) -> float | None:
        name = _spelling(model)
        rates = self.models.get(name) or self.models.get(_RELEASE.sub("", name))
        return rates.cost(usage, one_call) if rates else None


def _spelling(model: str) -> str:
    return _MAKER.sub("", model.strip().casefold())


def _with_id(snapshot: Snapshot, *fields: str) -> Snapshot:
    """The id is a hash of these fields, so that runs with the same prices share one stored snapshot."""
    content = json.dumps(snapshot.model_dump(mode="json", include=set(fields)), sort_keys=True)
    return snapshot.model_copy(update={"id": hashlib.sha256(content.encode()).hexdigest()[:12]})


@cache
def _litellm_prices() -> Snapshot:
    """The table has no date, so a stored snapshot of it keeps the day on which a run first used it."""
    today = datetime.datetime.now(datetime.UTC).date()
    return _with_id(Snapshot(id="", date=today, models=litellm_rates()), "models")


def read_prices(path: Path | None) -> Snapshot:
    """The prices of a file, or by default litellm's."""
    if path is None:
        return _litellm_prices()
    path = path.expanduser()
    try:
        listed = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _with_id(Snapshot.model_validate({**listed, "id": ""}), "date", "models")
    except OSError as error:
        raise BadInput(f"The price file {path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}"
    except ValueError as error:
        cause = str(error)
    raise BadInput(
        f"The price file {path} is wrong ({cause}): it must be TOML in UTF-8, with a date and, under "
        '[models], lines such as "glm-5.1" = { input = 1.4, output = 4.4 }, the name in quotes.'
    )
