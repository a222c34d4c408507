"""Every figure for each value of one tag."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from tracejury.errors import BadInput
from tracejury_reporter.tags.answers import Answers
from tracejury_reporter.tags.breakdown import break_down
from tracejury_reporter.tags.choosing import division_by, divisions
from tracejury_reporter.tags.wording import Worded
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.window import LENGTHS, TraceWindow, Window

router = APIRouter()


@dataclass(frozen=True)
class _TagWindow(Window):
    """Its links keep the tag."""

    tag: str | None = None

    lengths = (1, *LENGTHS)

    def url(self, path: str, /, **changed: object) -> str:
        return super().url(path, **{"tag": self.tag, **changed})


@router.get("/breakdown")
def breakdown(page: Page, window: TraceWindow, tag: str | None = None) -> Response:
    period, counted, refusal = (page.experiment.id, window.first, window.last), None, None
    with page.db.read() as connection:
        answers = Answers.read(connection, *period, verdicts=True, may_lag=True)
        usable = divisions(answers)
        # Without a choice, the first that has something to compare.
        tag = tag or min(usable, key=lambda each: usable[each].distinct < 2, default=None)
        try:
            if tag:
                division = usable.get(tag) or division_by(answers, tag, page.language)
                counted = break_down(connection, *period, answers, division)
        except BadInput as fault:
            refusal = str(fault)
    return page.render(
        "tags/breakdown.html",
        window=_TagWindow(page, window.length, window.last, window.fixed, tag=tag),
        tags=list(usable),
        breakdown=counted,
        worded=counted and Worded(counted, page.language),
        refusal=refusal,
        not_recorded=int((~answers.known).sum()),
    )
