"""Figures as text. What is unknown is a dash, never a zero."""

from collections.abc import Callable

from tracejury import numerals

Format = Callable[[float | None], str]
UNKNOWN = "–"


def percent(rate: float | None) -> str:
    return numerals.percent(rate, UNKNOWN)


def number(value: float | None) -> str:
    return UNKNOWN if value is None else numerals.number(value)


def compact(value: float | None) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if value is not None and abs(value) >= size:
            return number(value / size) + unit
    return number(value)


def duration(ms: float | None) -> str:
    if ms is None:
        return UNKNOWN
    return f"{number(round(ms, 2))} ms" if 0 < ms < 1000 else f"{number(ms / 1000)} s"


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    if 0 < amount < 0.01:
        return f"${numerals.number(amount, 2)}"
    return f"${amount:,.2f}"


def of_measurement(scorer: str) -> Format:
    return duration if scorer.endswith("_ms") else dollars if scorer.endswith("_usd") else number


def amount(measure: str, value: float, is_rate: bool) -> str:
    """A figure of a comparison."""
    return percent(value) if is_rate else {"cost": dollars, "latency": duration}.get(measure, number)(value)


def change(measure: str, value: float, is_rate: bool) -> str:
    size = f"{100 * abs(value):.1f} pt" if is_rate else amount(measure, abs(value), is_rate)
    return f"{'−' if value < 0 else '+' if value else ''}{size}"
