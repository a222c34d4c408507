"""The three kinds of figure that a text can hold. Offsets point into that text."""

from dataclasses import dataclass


@dataclass(slots=True)
class Amount:
    """A quantity. "-12.5 km" has size 12500, step 100, unit "m", scale 1000 and sign -1."""

    start: int
    end: int
    size: float  # without its sign, in the base unit
    step: float  # what the last written digit is worth
    unit: str = ""
    scale: float = 1.0  # what a written 1 is worth, given the scale word and the unit
    sign: int = 0  # 0: the text does not say
    # How far the true value may lie from `size`. Set for the answer's claims only.
    below: float = 0.0
    above: float = 0.0

    @property
    def value(self) -> float:
        return -self.size if self.sign < 0 else self.size

    @property
    def is_bare(self) -> bool:
        return not self.unit and self.scale == 1

    @property
    def is_short(self) -> bool:
        """One or two digits: some such number stands in almost any text."""
        return self.size < 99.5 * self.step

    @property
    def is_whole(self) -> bool:
        return self.step == 1 and self.scale == 1


@dataclass(slots=True)
class Date:
    """A day, a month or a year. What the text leaves out is None."""

    start: int
    end: int
    year: int | None
    month: int | None = None
    day: int | None = None


@dataclass(slots=True)
class Clock:
    start: int
    end: int
    minutes: tuple[int, ...]  # since midnight; "5:30" has two readings and "5:30 PM" has one
    second: int | None = None


Figure = Amount | Date | Clock
