import json

import pytest

from tests.support.scoring import turn
from tracejury.scorers.golden.citations import CitationCount, CitationsResolve, CiteF1
from tracejury.scorers.golden.sources import Sources
from tracejury.turn import Expectations, Message, Step
from tracejury.verdict import Status

DOCUMENTS = [
    {"id": "team_01", "url": "https://wiki.example/dunes", "text": "Team Dunes runs Vesta."},
    {"id": "person_03", "title": "Staff list", "text": "Lena Patel manages Team Dunes."},
]
SEARCH = ("search", {"query": "Vesta"}, json.dumps({"hits": DOCUMENTS}))


def citing(answer, expected=(), calls=(SEARCH,), **fields):
    return turn(answer=answer, calls=calls, expectations=Expectations(expected_sources=expected), **fields)


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        ("Lena [team_01, person_03] [team_01].", ["team_01", "person_03"]),
        ("Lena, by person_03에 따르면.", ["person_03"]),
        ("Lena [2].", ["person_03"]),
        ("Lena [1].\n\n[1] person_03", ["person_03"]),
        ("Lena [1].\n\nSources:\n1. person_03", ["person_03"]),
        ("Lena [7].", ["[7]"]),
        ("Lena (source: Staff list).", ["Staff list"]),
        ("Lena.\n\n**Sources:**\n- team_01\n- memo_9 (old)", ["team_01", "memo_9"]),
        ("리나입니다. 출처: team_01, person_03", ["team_01", "person_03"]),
        ("See [doc_1](https://a.example/x_(y)).", ["https://a.example/x_(y)"]),
        ("https://a.example/report에서 확인", ["https://a.example/report"]),
        ("[team_01], that is https://wiki.example/dunes.", ["https://wiki.example/dunes"]),
        ("In [2024], [note] [x] 삼성전자[005930] rose. Sources: none", []),
        ("Use rows[0] or `cells[1]`.", []),
    ],
)
def test_citations_are_read_from_links_markers_and_lists(answer, cited):
    assert Sources(citing(answer)).cited == cited
    assert CitationCount().score(citing(answer)).value == len(cited)


def test_the_id_of_an_order_is_no_citation():
    assert (
        Sources(citing("order_7 left.", calls=[("orders", {}, {"id": "order_7", "sent": True})])).cited == []
    )


@pytest.mark.parametrize(
    ("answer", "f1", "status"),
    [
        ("[team_01] [PERSON_03]", 1, Status.PASSED),
        ("http://www.wiki.example/dunes/?utm_source=x#top [person_03]", 1, Status.PASSED),
        ("[team_01] [person_03] [decoy_9]", 0.8, Status.PASSED),
        ("[team_01]", 2 / 3, Status.FAILED),
        ("[team_011]", 0, Status.FAILED),
        ("Lena.", 0, Status.FAILED),
    ],
)
def test_cite_f1_is_the_harmonic_mean_and_passes_from_seven_tenths(answer, f1, status):
    verdict = CiteF1().score(citing(answer, ("team_01", "person_03")))
    assert (verdict.value, verdict.status) == (pytest.approx(f1), status)


def test_a_citation_step_counts_and_its_marker_does_not_count_again():
    steps = [Step(kind="citation", name="a.pdf")]
    assert CiteF1().score(citing("Yes [1].", ("a.pdf",), steps=steps)).value == 1


LINK = "https://a.example/page"


@pytest.mark.parametrize(
    ("answer", "calls", "status"),
    [
        ("[team_01] https://wiki.example/dunes", [SEARCH], Status.PASSED),
        ("[memo_1]", [("search", {}, "memo_1: the text")], Status.PASSED),
        ("[memo_1]", [("search", {}, "memo_12: the text")], Status.FAILED),
        ("[memo_1]", [("search", {"query": "memo_1"}, [])], Status.FAILED),
        (LINK, [("fetch", {"url": LINK}, "The page.")], Status.PASSED),
        (LINK, [("fetch", {"url": LINK}, {"ok": False, "error": f"404 {LINK}"})], Status.FAILED),
        (LINK, [("search", {}, f"{LINK}/2")], Status.FAILED),
        (LINK, [("web_search", {}, None)], Status.NOT_ASSESSABLE),
        (LINK, [], Status.NOT_ASSESSABLE),
        ("Lena.", [SEARCH], Status.NOT_APPLICABLE),
    ],
)
def test_a_citation_resolves_only_to_what_was_really_retrieved(answer, calls, status):
    assert CitationsResolve().score(citing(answer, calls=calls)).status == status


def test_what_an_earlier_turn_retrieved_resolves():
    earlier = [Message(role="tool", content=SEARCH[2])]
    assert CitationsResolve().score(citing("[team_01]", calls=(), history=earlier)).status == Status.PASSED
