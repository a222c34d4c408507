from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracejury.scorers.grounding import NumericGrounding
from tracejury.scorers.grounding.reader import read
from tracejury.turn import Step, Turn

PIECES = [
    *"0123456789,.-~:/%$₩()|* \n조억만천백원년월일시분초배주KMx+▼",
    "May ",
    " pm",
    "오후 ",
    " million",
    "약 ",
    "bp",
    "20",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def in_korean(number, space, spell_thousands):
    groups = []
    for word, worth in (("조", 10**12), ("억", 10**8), ("만", 10**4), ("", 1)):
        group, number = divmod(number, worth)
        if spell_thousands and group >= 1000:
            groups.append(f"{group // 1000}천{group % 1000 or ''}{word}")
        elif group:
            groups.append(f"{group:,}{word}")
    return space.join(groups)


@given(st.integers(1, 10**15), st.sampled_from(["", " "]), st.booleans())
def test_any_korean_spelling_reads_back(number, space, spell_thousands):
    written = in_korean(number, space, spell_thousands) + "원"
    [amount] = read(f"매출은 {written}입니다.")
    assert (amount.value, amount.unit, amount.end - amount.start) == (number, "KRW", len(written))


@given(
    st.integers(-(10**9), 10**9),
    st.integers(0, 4),
    st.sampled_from(["", ","]),
    st.sampled_from([("", 1), ("K", 1e3), (" million", 1e6), ("bn", 1e9)]),
)
def test_any_english_spelling_reads_back_with_its_precision(digits, places, separator, scale):
    number, (word, worth) = digits / 10**places, scale
    [amount] = read(f"It was {'-' if number < 0 else ''}${abs(number):{separator}.{places}f}{word}.")
    assert (amount.value, amount.step) == pytest.approx((number * worth, worth / 10**places))


@given(
    st.dates()
    .filter(lambda day: day.day != day.month)
    .map(lambda day: day.replace(year=2000 + day.year % 25 * 4)),
    st.sampled_from(["%Y-%m-%d", "%Y.%m.%d", "%Y년 %m월 %d일", "%B %d, %Y", "%d %b %Y", "%m/%d/%Y"]),
)
def test_any_date_spelling_reads_back(day, spelling):
    [date] = read(day.strftime(spelling))
    assert (date.year, date.month, date.day) == (day.year, day.month, day.day)


@given(st.times(), st.sampled_from(["%H:%M", "%H:%M:%S", "%I:%M %p", "%H시 %M분"]))
def test_any_time_spelling_reads_back(time, spelling):
    [clock] = read(time.strftime(spelling))
    assert clock.minutes[0] == time.hour * 60 + time.minute


@given(NOISE | st.text())
def test_figures_lie_in_order_inside_the_text(text):
    edges = [0, *(edge for figure in read(text) for edge in (figure.start, figure.end)), len(text)]
    assert all(before <= after for before, after in pairwise(edges))


@given(NOISE, NOISE)
def test_any_text_gets_a_verdict_that_points_into_the_answer(answer, result):
    turn = Turn(question="", answer=answer, steps=[Step(kind="tool_result", content=result)])
    for figure in NumericGrounding().score(turn).details["figures"]:
        assert answer[figure["start"] : figure["end"]] == figure["text"] != ""
