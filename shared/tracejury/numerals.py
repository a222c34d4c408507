"""Numbers for people to read: never with an exponent, and a small cost never as zero."""

from decimal import Decimal


def number(value: float, digits: int = 3) -> str:
    """To this many significant digits, except that a whole part is never rounded away."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    clean = round(value, 12) or 0  # what is smaller is the noise of a subtraction
    return f"{Decimal(f'{clean:.{digits}g}'):,f}"


def percent(rate: float | None, unknown: str = "-") -> str:
    """Rounding never hides the one failure, or the one pass, among thousands."""
    if rate is None:
        return unknown
    return f"{min(max(rate, 0.001), 0.999) if 0 < rate < 1 else rate:.1%}"


def dollars(amount: float) -> str:
    return f"${number(amount, 2)}" if 0 < amount < 0.001 else f"${amount:,.4f}"
