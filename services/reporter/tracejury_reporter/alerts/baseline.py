"""How often something fails, for each kind of answer."""

from dataclasses import dataclass, field

_KINDS = 40  # more are counted as one
_NONE = (0.0, 0.0)


@dataclass(slots=True)
class Counts:
    """Answers and their failures by kind, so that a shift in the mix of kinds is no change in any rate."""

    total: float = 0
    failed: float = 0
    kinds: dict[str, tuple[float, float]] = field(default_factory=dict)  # each one's total and failures

    def add(self, kind: str, total: float, failed: float) -> None:
        before = self.kinds.get(kind, _NONE)
        self.kinds[kind] = (before[0] + total, before[1] + failed)
        self.total += total
        self.failed += failed

    def merge(self, other: "Counts") -> None:
        for kind, (total, failed) in other.kinds.items():
            self.add(kind, total, failed)

    def scaled(self, total: float, failed: float) -> "Counts":
        kinds = {kind: (cell[0] * total, cell[1] * failed) for kind, cell in self.kinds.items()}
        kept = {kind: cell for kind, cell in kinds.items() if cell[0] > 0.01}
        return Counts(self.total * total, self.failed * failed, kept)

    def place(self, kind: str) -> str:
        return kind if kind in self.kinds or len(self.kinds) < _KINDS else ""

    def chance(self, kind: str, prior: tuple[float, float], pull: float, doubted: "Counts") -> float:
        """That the next answer of this kind fails. A rare kind is drawn to the rest by `pull` answers.

        `prior` is imagined answers and their failures. `doubted` answers may be of a change, which would hide
        itself if they counted in full. They do only while there are few answers or failures to go by.
        """
        weight = max(0.25, 100 / max(self.total, 100), 4 / max(self.failed, 4)) ** 2
        failed = self.failed + weight * doubted.failed + prior[1]
        overall = failed / (self.total + weight * doubted.total + prior[0])
        own, new = self.kinds.get(kind, _NONE), doubted.kinds.get(kind, _NONE)
        if own[0] + new[0] > self.total + doubted.total - 0.5:  # there is no other kind
            return overall
        weight = max(weight, (5 / max(own[0], 5)) ** 2)
        return (own[1] + weight * new[1] + pull * overall) / (own[0] + weight * new[0] + pull)
