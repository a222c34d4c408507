from hypothesis import given
from hypothesis import strategies as st

from tracejury.masking import Masker
from tracejury_reporter.review.marks import marked, with_claims

PERSONAL = ["010-1234-5678", "a@example.com", "a.very.long.address.of.a.customer@mail.example.com"]
FIGURES = ["71,500원", "5%", "15%", "5", "2026-10-26"]


def places(answer, figures):
    """Where each figure's mark begins."""
    pieces, found, at = marked(answer, figures), {}, 0
    assert "".join(each.text for each in pieces) == answer
    for piece in pieces:
        found[piece.figure], at = at, at + len(piece.text)
    return [found.get(number) for number in range(len(figures))]


@given(st.lists(st.sampled_from([*PERSONAL, *FIGURES, "가격은", "📈"]), max_size=12))
def test_marks_stay_on_their_figures_when_masking_moves_the_text(words):
    masker, raw, stored, figures, wanted = Masker("key"), "", "", [], []
    for word in words:
        if word in FIGURES:
            figures.append({"text": word, "start": len(raw)})
            wanted.append(len(stored))
        raw, stored = f"{raw}{word} and ", f"{stored}{masker.text(word)} and "
    assert places(stored, figures) == wanted


def test_a_number_that_is_no_claim_is_not_marked_for_one_that_is():
    raw = f"{PERSONAL[2]}: step 5 of the guide says that we hold 5 shares at 900원."
    figures = [{"text": "5", "start": raw.index("5 shares")}, {"text": "900원", "start": raw.index("900")}]
    stored = Masker("key").text(raw)
    assert places(stored, figures) == [stored.index("5 shares"), stored.index("900")]


def test_a_figure_that_was_cut_off_marks_nothing():
    assert places("5% up… [cut]", [{"text": "5%", "start": 0}, {"text": "5%", "start": 60_000}]) == [0, None]


def test_a_claim_is_marked_around_its_figures_and_a_doubtful_one_shows_over_another():
    answer = "It is free. Fees are 5% a year. It is free."
    claims = [
        {"text": "Fees are 5% a year", "start": 12, "finding": "supported"},
        {"text": "a year", "start": 24, "finding": "unsupported"},
        {"text": "It is free", "start": 30, "finding": "supported"},
        {"text": "Fees", "start": None, "finding": "unsupported"},
        {"text": "cut off", "start": 90, "finding": "unsupported"},
    ]
    pieces = with_claims(marked(answer, [{"text": "5%", "start": 21}]), claims, first=1)
    assert "".join(each.text for each in pieces) == answer
    assert [each for each in pieces if each.figure is not None] == [
        ("Fees are ", 1),
        ("5%", 0),
        (" ", 1),
        ("a year", 2),
        ("It is free", 3),
    ]
    assert pieces[0] == ("It is free. ", None)
