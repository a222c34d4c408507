"""What judging a turn would take if no reply were remembered."""

from collections.abc import Iterable

from tracejury.judge import Judge
from tracejury.masking import Masker
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.scorers.running import Asking, run_code
from tracejury.scorers.selection import Selection
from tracejury.spend import Spend
from tracejury.turn import Turn

_TYPICAL_REPLY_TOKENS = 80


def estimate(
    turn: Turn, selection: Selection, names: Iterable[str], masker: Masker, judge: Judge | None
) -> Spend:
    """Counts the requests and prices them, and sends none. It blocks while litellm is imported."""
    if not judge:
        return Spend(cost_usd=None)
    model, figures = judge.model(), TurnFigures(turn, selection.settings)
    groups = {(selection.scorers[name].group, selection.version[name]): name for name in names}
    scorers = [selection.scorers[name] for name in groups.values()]
    outcomes = [run_code(each, figures, selection, masker) for each in scorers if each.asks_judge]
    requests = [model.fit(each.request) for each in outcomes if isinstance(each, Asking)]
    tokens = [model.tokens(request) for request in requests if request]
    read, written = sum(tokens), len(tokens) * _TYPICAL_REPLY_TOKENS
    return Spend(len(tokens), read, written, model.cost(read, written))
