import re
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from tests.support.browser import TOKEN, pages, signed_in, stranger
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury_reporter.web.access import entry_link

OPEN = {"/healthz", "/readyz", "/metrics", "/sign-in", "/preferences", "/static/{name}"}
INSIDE = "/no-such-page"  # 404 once signed in


def form_key(client):
    return re.search(r'name="form_key" value="(\w+)"', client.get(INSIDE).text)[1]


def is_inside(client, **headers):
    return client.get(INSIDE, headers=headers, follow_redirects=False).status_code == 404


def test_every_route_but_the_probes_and_the_entrance_needs_a_sign_in(sqlite):
    client = stranger(sqlite, feedback_token="the-feedback-token")
    paths = client.app.openapi()["paths"]
    closed = [(method, path) for path in set(paths) - OPEN for method in paths[path]]
    assert ("post", "/sign-out") in closed
    for method, path in closed:
        for headers in ({}, {"Authorization": "Bearer the-feedback-token"}, {"X-Forwarded-User": "someone"}):
            reply = client.request(method, path, headers={**headers, "Accept": "*/*"})
            assert reply.status_code == 401, path
    for path in ("/healthz", "/readyz", "/metrics", "/static/site.css"):
        assert client.get(path, follow_redirects=False).status_code == 200
    assert client.post("/sign-in", data={"token": "the-feedback-token", "name": "a"}).status_code == 401


def test_a_link_from_slack_survives_signing_in(sqlite):
    client, link = stranger(sqlite), f"/digests/2026-10-26?experiment={quote('상담 봇')}"
    (onward,) = parse_qs(client.get(link).url.query.decode())["next"]
    reply = client.post(
        "/sign-in", data={"token": TOKEN, "name": "a", "onward": onward}, follow_redirects=False
    )
    assert reply.headers["location"] == link
    assert {"HttpOnly", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))


def test_signing_in_and_preferences_lead_only_to_our_own_pages(sqlite):
    client = stranger(sqlite)
    for onward in ("//other.example", "https://other.example", "/\\other.example", "/\t/other.example", ""):
        for path in ("/sign-in", "/preferences"):
            reply = client.get(
                path, params={"token": TOKEN, "name": "a", "next": onward}, follow_redirects=False
            )
            assert reply.headers["location"] == "/"


def test_a_session_ends_with_the_token_or_by_signing_out(sqlite, client):
    same, changed = stranger(sqlite), stranger(sqlite, review_token="another")
    same.cookies = changed.cookies = dict(client.cookies)
    assert is_inside(same)
    assert not is_inside(changed)
    client.post("/sign-out", data={"form_key": form_key(client)})
    assert not is_inside(client)
    assert not is_inside(same)  # with its copy of the cookie


def test_a_post_needs_the_form_key_of_its_own_reviewer_unless_it_bears_the_token(sqlite, client):
    for data in ({}, {"form_key": "한글"}, {"form_key": form_key(signed_in(sqlite, "other"))}):
        assert client.post("/sign-out", data=data).status_code == 403
    assert is_inside(client)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert stranger(sqlite).post("/sign-out", headers=bearer, follow_redirects=False).status_code == 303


def test_a_configured_proxy_header_names_the_reviewer_and_its_forms_are_guarded(sqlite):
    client = stranger(sqlite, review_identity_header="X-Forwarded-User")
    assert not is_inside(client)
    client.headers["X-Forwarded-User"] = quote("검토자")
    assert "검토자" in client.get(INSIDE).text
    assert client.post("/sign-out").status_code == 403


def test_the_local_link_signs_in_and_its_token_leaves_the_address(sqlite):
    client = stranger(sqlite, review_token=None)
    link = urlsplit(entry_link(load_settings(), 8401, INSIDE))
    assert "token=" not in str(client.get("/sign-in?token=wrong&name=a").url)
    assert not is_inside(client)
    assert client.get(f"{link.path}?{link.query}").url.raw_path.decode() == INSIDE
    assert entry_link(load_settings(review_token=TOKEN), 8401) == "http://127.0.0.1:8401/"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"feedback_token": TOKEN + "\n"}, "equals TRACEJURY_FEEDBACK_TOKEN"),
        ({"review_token": None, "host": "0.0.0.0"}, "TRACEJURY_REVIEW_TOKEN must be set"),
        ({"review_token": " "}, "blank"),
    ],
)
def test_an_unsafe_set_up_does_not_start(sqlite, settings, cause):
    with pytest.raises(BadInput, match=cause):
        pages(sqlite, **settings)


def test_pages_forbid_inline_scripts_and_frames(client):
    policy = client.get(INSIDE).headers["content-security-policy"]
    assert "script-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy


def test_the_language_is_the_first_of_the_browsers_that_we_have_or_else_the_setting(sqlite):
    client = stranger(sqlite, language="ko")
    for wanted, shown in (("ja,en-GB;q=0.8,ko;q=0.5", "en"), ("ko-KR,en;q=0.9", "ko"), ("fr", "ko")):
        assert f'<html lang="{shown}"' in client.get("/sign-in", headers={"Accept-Language": wanted}).text


def test_the_language_and_theme_are_remembered(client):
    client.get("/preferences?language=ko&theme=dark&next=/healthz")
    assert '<html lang="ko" data-theme="dark">' in client.get(INSIDE).text
