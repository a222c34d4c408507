"""What is personal anywhere in a turn is masked in all that is said of that turn."""

import asyncio
import json
from dataclasses import dataclass, replace

import pytest

from tracejury.db.queries.turns import to_row
from tracejury.masking import TOKEN, Masker
from tracejury.scorers.base import Scorer
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury.turn import Message, Step, Turn
from tracejury.verdict import Kind, Status, Verdict

masker = Masker("a key")
RECORD = {
    "customer_name": "김민수",
    "first_name": "Morgan",
    "last_name": "Brown",
    "rrn": "9001011234567",
    "phone": "010-1234-5678",
    "account_no": "5512345601",
    "dob": "1990-04-05",
    "password": "tiger",
    "api_key": "plainlettersonly",
    "pin": "4821",
    "address": "서울 강남구 테헤란로 152",
}


def turn(reply=None, tool="get_customer", question="?", answer="", asked=None):
    steps = (Step(kind="tool_result", name=tool, content=reply),) if reply else ()
    history = (Message(role="assistant", content=asked),) if asked else ()
    return Turn(question=question, answer=answer, steps=steps, history=history)


def shown(about, text):
    return TOKEN.sub("#", masker.for_turn(about).text(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nearest 9,001,011,234,567", "nearest #"),
        ("9001011234567.0 or 9.001011234567e+12", "#.0 or #e+12"),
        ("90,010,112,345,670,000원", "#원"),
        ("1,012,345,678", "#"),
        ("No such id: 551-2345-601 (/v1/ACC5512345601)", "No such id: # (/v1/ACC#)"),
        ("김민수의 잔액, 민수 님", "#의 잔액, # 님"),
        ("BROWN/MORGAN, morgan_brown_77, Morgan's bag", "#/#, #_#_77, #'s bag"),
        ("April 5, 1990 = 90.04.05 = 19900405", "# = # = #"),
        ("is it tiger or plainlettersonly, 4821?", "is it # or #, #?"),
        ("테헤란로152 앞", "# 앞"),
    ],
)
def test_a_known_value_is_masked_however_it_is_rewritten(text, expected):
    assert shown(turn(RECORD), text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Morgan Stanley sells a brown bag. Brown is in.",
        "4821원, $4821, 4821.5",
        "5,512,345,601,000",
        "Tigers",
    ],
)
def test_what_only_resembles_a_known_value_stays(text):
    assert shown(turn(RECORD), text) == text


def test_a_value_has_one_token_in_the_record_and_in_the_words():
    aware = masker.for_turn(turn(RECORD))
    assert aware.text("5,512,345,601 tiger 4/5/1990") == " ".join(
        aware.value(RECORD)[name] for name in ("account_no", "password", "dob")
    )


@pytest.mark.parametrize(
    ("asked", "reply", "expected"),
    [
        ("Enter your password:", "sunflower", "#"),
        ("Could you provide your PIN?", "Sure, it's 4821.", "Sure, it's #."),
        ("계좌번호를 알려주세요", "5512345601이요", "#이요"),
        ("계좌번호를 알려주세요", "5512345601로 1500000원 보내줘", "#로 1500000원 보내줘"),
        ("성함과 생년월일을 말씀해 주세요.", "김민수 900405입니다", "# #입니다"),
        ("May I have your full name and date of birth?", "Anya Kowalski, 3 May 1984", "# #, #"),
        ("What is your passport number?", "548213907", "#"),
        ("What is your new address?", "12 Rue de Rivoli", "#"),
        ("Enter your password:", "I forgot it", "I forgot it"),
        ("Never share your password.", "Noted", "Noted"),
        ("어느 종목의 이름을 알려주세요", "삼성전자", "삼성전자"),
    ],
)
def test_the_reply_to_a_request_is_what_was_asked_for(asked, reply, expected):
    assert shown(turn(question=reply, asked=asked), reply) == expected


def test_a_long_conversation_knows_its_own_history_and_no_other():
    small_talk = tuple(Message(role="user", content=f"hello {number}") for number in range(30))
    told = (*small_talk, Message(role="user", content="my password is tiger"))
    turns = [Turn(question="?", answer="", history=each) for each in (small_talk, told, small_talk, told)]
    assert [shown(each, "tiger") for each in turns] == ["tiger", "#", "tiger", "#"]


def test_an_address_or_name_that_a_search_returned_stays_unless_it_is_a_customers():
    text = "서울 강남구 테헤란로 152, 유재석 씨"
    found = turn(
        {"places": [{"address": "서울 강남구 테헤란로 152", "note": "유재석 단골"}]},
        "place_search",
        answer=text,
    )
    assert shown(found, text) == text
    both = found.model_copy(update={"steps": found.steps + turn(RECORD).steps})
    assert shown(both, text) == "#, 유재석 씨"
    assert shown(turn(answer=text), text) == "#, # 씨"


def test_the_stored_turn_hides_what_only_a_part_that_was_cut_off_names():
    long = turn({"rows": ["x" * 9000], **RECORD}, question="tiger?", answer="김민수: 5512345601")
    row = to_row(long, masker)
    assert TOKEN.sub("#", row["question"] + row["answer"]) == "#?#: #"


def test_a_stored_turn_keeps_its_structure_and_its_conversation():
    about = turn({"password": "assistant", "name": "Mia Li", "dob": "1990-04-05"}, asked="Hello")
    row = to_row(about.model_copy(update={"conversation_id": "mia_li-1"}), masker)
    assert Turn(question="", answer="", **row["context"]).conversation_id == "mia_li-1"


@dataclass(frozen=True)
class Indiscreet(Scorer):
    name = "indiscreet"
    kind = Kind.CODE

    def score(self, turn):
        number = int(turn.steps[0].content["rrn"])
        return Verdict(
            Status.FAILED, reason=f"김민수: nearest {number:,}", details={"nearest": float(number)}
        )


def test_no_scorer_can_quote_a_personal_value():
    usual = select_scorers(Settings())
    selection = replace(usual, scorers={"indiscreet": Indiscreet()})
    (score,) = asyncio.run(score_turn(turn(RECORD), selection, ["indiscreet"], masker, None)).scores
    said = json.dumps([score.verdict.reason, score.verdict.details])
    assert TOKEN.sub("#", said) == '["#: nearest #", {"nearest": "#"}]'
