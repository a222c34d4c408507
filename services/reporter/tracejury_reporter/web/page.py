"""What every route works with. Declare `page: Page`, and end with `page.render` or `page.redirect`."""

import re
from datetime import date, datetime
from functools import cached_property
from typing import Annotated
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from tracejury.catalog import LANGUAGES, Catalog
from tracejury.categories import Categories
from tracejury.days import parse_day
from tracejury.db.queries import experiments
from tracejury.errors import BadInput
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.tracking.trace import Experiment
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.digest.wording import Wording
from tracejury_reporter.review.drafts import drafted_counts
from tracejury_reporter.review.item import Item, load_item
from tracejury_reporter.translation import translated
from tracejury_reporter.web.access import Access, Visitor
from tracejury_reporter.web.rendering import templates

THEMES = ("light", "dark")
_YEAR = 365 * 86_400
_LANGUAGE = re.compile(r"(?:^|,)\s*([a-z]+)")  # browsers list theirs in order of preference


class NothingFetched(Exception):
    """No experiment is known yet. It is answered with a page that says how to begin."""


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.runtime: Runtime = request.app.state.runtime
        self.access: Access = request.app.state.access
        self.visitor: Visitor | None = getattr(request.state, "visitor", None)
        self.db = self.runtime.db
        self._chosen: Experiment | None = None
        language, theme = (request.cookies.get(f"tracejury_{name}") for name in ("language", "theme"))
        browsers = _LANGUAGE.findall(request.headers.get("accept-language", "").lower())
        self.language: str = next(
            (each for each in (language, *browsers) if each in LANGUAGES), self.settings.language
        )
        self.theme = theme if theme in THEMES else None  # None: the device's
        self.t = Catalog(__file__, self.language)

    @property
    def settings(self) -> Settings:
        """Those of the page's experiment, once it has one."""
        return (
            self.runtime.settings.for_experiment(self._chosen.name) if self._chosen else self.runtime.settings
        )

    @property
    def reviewer(self) -> str:
        assert self.visitor
        return self.visitor.name

    @cached_property
    def experiments(self) -> list[Experiment]:
        with self.db.read() as connection:
            return experiments.known(connection)

    @property
    def experiment(self) -> Experiment:
        """The one in the address, else the one last looked at, else the configured one, else the first."""
        if self._chosen is None:
            if not self.experiments:
                raise NothingFetched
            known = {each.id: each for each in self.experiments} | {e.name: e for e in self.experiments}
            asked = self.request.query_params.get("experiment")
            if asked and asked not in known:
                raise BadInput(self.t("unknown_experiment", name=asked[:100]))
            wanted = (asked, self.request.cookies.get("tracejury_experiment"), self.settings.experiment)
            self._chosen = next((known[each] for each in wanted if each in known), self.experiments[0])
        return self._chosen

    def choose(self, experiment: Experiment) -> None:
        """For a page whose subject belongs to one experiment, whatever the address says."""
        self._chosen = experiment

    @property
    def scope(self) -> Scope:
        return Scope(self.experiment, self.runtime.settings, self.runtime.masker)

    def item(self, connection: sa.Connection, trace_id: str) -> Item:
        return load_item(connection, self.runtime.settings, self.runtime.masker, trace_id)

    def day(self, text: str | None) -> date:
        """As `parse_day` reads it, but refused in the reader's language."""
        try:
            return parse_day(text, self.settings.zone)
        except BadInput:
            raise BadInput(self.t("bad_day", text=str(text)[:100])) from None

    def about(self, scorer: str) -> str:
        """What a scorer asks or measures, in a few words."""
        return self.t.get(f"about_{scorer}", self.t("own_scorer"))

    def translated(self, sentence: str) -> str:
        """A reason or a cause that was worded in English, in the reader's language."""
        return translated(sentence, self.language)

    def url(self, path: str, /, **query: object) -> str:
        """Leaves empty values out. Among several experiments it names ours, so links can be shared."""
        if self._chosen and len(self.experiments) > 1:
            query = {"experiment": self._chosen.name, **query}
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"{path}?{urlencode(given)}" if given else path

    def category(self, name: str) -> str:
        """A dislike's category, in the reader's language."""
        return Wording(self.language).category(name, Categories(self.settings).labels)

    def drafted(self) -> int:
        """How many cases wait in the drafts."""
        with self.db.read() as connection:
            return sum(drafted_counts(connection).values())

    def moment(self, instant: float) -> str:
        return datetime.fromtimestamp(instant, self.settings.zone).strftime("%Y-%m-%d %H:%M")

    def render(self, template: str, /, status: int = 200, **context: object) -> Response:
        """The experiment picker shows on pages that have used `experiment` or `scope`."""
        address = self.request.url
        # A form's target cannot be opened again, unless its route says so.
        opened = f"{address.path}?{address.query}".rstrip("?") if self.request.method == "GET" else "/"
        context.setdefault("here", opened)
        form_key = self.visitor and self.access.form_key(self.visitor)
        context.update(page=self, t=self.t, url=self.url, chosen=self._chosen, form_key=form_key)
        html = templates().get_template(template).render(context)
        response = HTMLResponse(html.encode(errors="replace"), status)
        if self._chosen:
            self.remember(response, "experiment", self._chosen.id)
        return response

    def redirect(self, path: str, /, **query: object) -> Response:
        return RedirectResponse(self.url(path, **query), 303)

    def remember(self, response: Response, name: str, value: str, seconds: int = _YEAR) -> None:
        """Lax, because with Strict a link in Slack would arrive without the cookie."""
        scheme = self.request.headers.get("x-forwarded-proto", self.request.url.scheme)
        published = (self.settings.reporter_url or "").startswith(f"https://{self.request.url.netloc}")
        secure = published or scheme == "https"
        response.set_cookie(f"tracejury_{name}", value, seconds, httponly=True, samesite="lax", secure=secure)


Page = Annotated[Visit, Depends(Visit)]
