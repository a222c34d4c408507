"""Tokens and cost, as any client spells them."""

from collections.abc import Iterable
from typing import Any

from tracejury.formats.chat.message import decoded, first
from tracejury.turn import Usage

_READ = ("input_tokens", "prompt_tokens", "prompt_token_count", "promptTokenCount", "input")
_WRITTEN = ("output_tokens", "completion_tokens", "candidates_token_count", "candidatesTokenCount", "output")
_TOTAL = ("total_tokens", "total_token_count", "totalTokenCount", "total")


def usage_in(tokens: Any, cost: Any = None) -> Usage:
    tokens = decoded(tokens)
    read, written = _count(tokens, *_READ), _count(tokens, *_WRITTEN)
    total = _count(tokens, *_TOTAL) or (None if read is None or written is None else read + written)
    dollars = _amount(first(decoded(cost), "total_cost", "total"))
    if not (read or written or total):  # zeros are what clients log for a stream that reported nothing
        return Usage(cost_usd=dollars or None)
    details = first(tokens, "prompt_tokens_details", "input_tokens_details")
    cached = _count(tokens, "cache_read_input_tokens") or _count(details, "cached_tokens")
    return Usage(
        input_tokens=read,
        cached_tokens=cached,
        cache_write_tokens=_count(tokens, "cache_creation_input_tokens") or None,
        output_tokens=written,
        total_tokens=total,
        cost_usd=dollars,
    )


def either(preferred: Usage, other: Usage) -> Usage:
    return other.model_copy(update=preferred.model_dump(exclude_none=True))


def added(usages: Iterable[Usage]) -> Usage:
    known = [usage.model_dump(exclude_none=True) for usage in usages]
    names = {name for each in known for name in each}
    return Usage(**{name: sum(each.get(name, 0) for each in known) for name in names})


def _amount(value: Any) -> float | None:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 15:
        return int(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and 0 <= value < 1e15 else None


def _count(record: Any, *keys: str) -> int | None:
    amount = _amount(first(record, *keys))
    return None if amount is None else int(amount)
