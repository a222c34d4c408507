import json
import unicodedata

from tracejury.turn import Expectations, Message, Step, Turn


def turn_saying(word):
    steps = [
        Step(kind="tool_result", content={word: [word, 1, None]}),
        Step(kind="tool_result", content=json.dumps({"name": word}, ensure_ascii=False)),
    ]
    history, expected = [Message(role="user", content=word)], Expectations(expected_answer=word)
    return Turn(question=word, answer=word, history=history, steps=steps, expectations=expected)


def test_every_text_of_a_turn_reads_as_composed():
    assert turn_saying(unicodedata.normalize("NFD", "삼성전자")) == turn_saying("삼성전자")


def test_hangul_that_json_escapes_is_composed_too():
    result = Step(kind="tool_result", content=json.dumps([unicodedata.normalize("NFD", "7만 원")]))
    assert json.loads(Turn(question="", answer="", steps=[result]).steps[0].content) == ["7만 원"]


def test_other_text_is_left_as_it_came():
    content = {"name": "Cafe\u0301", "path": "C:\\\\u1112"}
    assert (
        Turn(question="", answer="", steps=[Step(kind="tool_result", content=content)]).steps[0].content
        is content
    )
