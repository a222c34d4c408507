"""The page that stands in for one that cannot be shown."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tracejury.errors import Unavailable
from tracejury_reporter.review.refusals import ActionRefused
from tracejury_reporter.web.forms import status_of
from tracejury_reporter.web.page import NothingFetched, Visit


class ForeignForm(Exception):
    """A form lacks this reviewer's key. `carried` is what it held, if that can be put back in its page."""

    def __init__(self, carried: dict[str, str]) -> None:
        self.carried = carried


def explain(request: Request, error: Exception) -> Response:
    page, cause, carried = Visit(request), None, None
    match error:
        case NothingFetched():
            status, kind = 200, "nothing_fetched"
        case ForeignForm():
            status, kind, carried = 403, "foreign_form", error.carried
        case HTTPException():
            status, kind = error.status_code, "not_found" if error.status_code in (404, 405) else "refused"
        case RequestValidationError():
            status, kind, cause = 400, "refused", page.t("bad_field", name=error.errors()[0]["loc"][-1])
        case Unavailable():
            status, kind = 503, "unavailable"
        case ActionRefused():
            status, cause = status_of(error), error.worded(page.language)
            kind = "not_found" if status == 404 else "refused"
        case _:
            status, kind, cause = 400, "refused", str(error)
    return page.render("notice.html", status, kind=kind, cause=cause, carried=carried)
